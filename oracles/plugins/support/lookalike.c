#include "support/lookalike.h"

#include <stdbool.h>
#include <string.h>

/* U+0300 to U+036F. */
static bool has_combining_accent(const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (at[0] == 0xcc || (at[0] == 0xcd && at[1] < 0xb0)) {
            return true;
        }
    }
    return false;
}

static bool has_no_break_space(const char *text)
{
    return strstr(text, "\xc2\xa0") || strstr(text, "\xe2\x80\xaf");
}

const char *lookalike_hint(const char *found, const char *wanted)
{
    if (has_combining_accent(found) != has_combining_accent(wanted)) {
        return has_combining_accent(found)
                   ? " (its accents are separate characters, as macOS writes them)"
                   : " (the expected accents are separate characters, as macOS writes them)";
    }
    if (has_no_break_space(found) != has_no_break_space(wanted)) {
        return has_no_break_space(found) ? " (it has a no-break space)"
                                         : " (a no-break space is expected)";
    }
    return "";
}
