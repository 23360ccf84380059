#include "cli/manual/roff.h"

#include "base/text/text.h"

#include <ctype.h>
#include <string.h>

/* Roff would turn these into typography, and a pasted command would then not run. */
static const char *escape_of(char character)
{
    switch (character) {
    case '\\':
        return "\\e";
    case '-':
        return "\\-";
    case '\'':
        return "\\(aq";
    case '"':
        return "\\(dq";
    case '~':
        return "\\(ti";
    case '^':
        return "\\(ha";
    default:
        return NULL;
    }
}

void roff_text(struct buffer *out, const char *text)
{
    bool is_bold = false;
    for (const char *at = text; *at; at++) {
        if (*at == '.' && text_ends_with(buffer_text(out), "\n")) {
            buffer_add_text(out, "\\&.");
        } else if (*at == '`') {
            is_bold = !is_bold;
            buffer_add_text(out, is_bold ? "\\fB" : "\\fR");
        } else if (escape_of(*at)) {
            buffer_add_text(out, escape_of(*at));
        } else {
            buffer_add_char(out, *at);
        }
    }
}

void roff_usage(struct buffer *out, const char *usage)
{
    AUTO_POOL pool = {0};
    for (size_t length = 0; *usage; usage += length) {
        length = strcspn(usage, " []|.=:");
        if (length == 0) {
            buffer_add_char(out, *usage++);
            continue;
        }
        buffer_add_text(out, isupper((unsigned char)*usage) ? "\\fI" : "\\fB");
        roff_text(out, pool_bytes(&pool, usage, length));
        buffer_add_text(out, "\\fR");
    }
    buffer_add_char(out, '\n');
}

void roff_title(struct buffer *out, const char *name, int section, const char *date)
{
    buffer_add_text(out, ".TH ");
    for (const char *at = name; *at; at++) {
        buffer_add_char(out, (char)toupper((unsigned char)*at));
    }
    buffer_format(out, " %d %s \"Holdgate %s\" \"Holdgate Manual\"\n", section, date,
                  HOLDGATE_VERSION);
    buffer_add_text(out, ".nh\n.ad l\n"); /* so that no option or path is hyphenated */
}
