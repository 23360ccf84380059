#include "verifiers/active/office/target.h"

#include "base/text/encode.h"
#include "base/text/text.h"

#include <ctype.h>
#include <string.h>

/* In lower case, with escapes undone, forward slashes, and no white space or controls. */
static void normalize(const char *target, struct buffer *out)
{
    for (const char *at = target; *at; at++) {
        int byte = (uint8_t)*at;
        if (byte == '%' && hex_digit_value(at[1]) >= 0 && hex_digit_value(at[2]) >= 0) {
            byte = hex_digit_value(at[1]) * 16 + hex_digit_value(at[2]);
            at += 2;
        }
        if (byte > ' ') {
            buffer_add_char(out, (char)(byte == '\\' ? '/' : tolower(byte)));
        }
    }
}

/* Two slashes begin a host's name. After `file:`, exactly three mean that there is none. */
static bool names_host(const char *path, bool is_url)
{
    size_t slashes = strspn(path, "/");
    const char *host = path + slashes;
    bool is_drive = isalpha((uint8_t)host[0]) && host[1] == ':';
    /* Office for Mac writes file://localhost/Users and file:////Users. */
    bool is_mac = text_starts_with(host, "localhost/") || text_starts_with(host, "users/") ||
                  text_starts_with(host, "volumes/");
    return slashes >= 2 && !(is_url && (slashes == 3 || is_drive || is_mac));
}

bool office_target_is_remote(const char *target)
{
    AUTO_BUFFER normal = {0};
    normalize(target, &normal);
    const char *text = buffer_text(&normal);
    if (text_starts_with(text, "file:")) {
        return names_host(text + strlen("file:"), true);
    }
    size_t scheme = strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789+-.");
    bool is_classic_mac_path = text_starts_with(text, "macintoshhd:");
    return (scheme > 1 && text[scheme] == ':' && !is_classic_mac_path) || names_host(text, false);
}
