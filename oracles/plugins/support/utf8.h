/* Strict UTF-8. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Of the character beyond ASCII that starts here; 0 if it is cut, overlong or a surrogate. */
static inline size_t utf8_sequence_length(const unsigned char *bytes, size_t size)
{
    static const uint32_t lowest[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc2 || bytes[0] > 0xf4 || length > size) {
        return 0;
    }
    uint32_t code = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80) {
            return 0;
        }
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    return code >= lowest[length] && code <= 0x10ffff && code >> 11 != 0x1b ? length : 0;
}
