#include "support/bytes.h"

#include <stdio.h>
#include <stdlib.h>

void bytes_add_code_point(struct bytes *bytes, uint32_t code)
{
    static const uint32_t leads[] = {0x00, 0xc0, 0xe0, 0xf0};
    int tail = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    bytes_add_char(bytes, (char)(leads[tail] | code >> (6 * tail)));
    while (tail-- > 0) {
        bytes_add_char(bytes, (char)(0x80 | ((code >> (6 * tail)) & 0x3f)));
    }
}

void bytes_vformat(struct bytes *bytes, const char *format, va_list args)
{
    va_list again;
    va_copy(again, args);
    int size = vsnprintf(NULL, 0, format, again);
    va_end(again);
    if (size > 0) {
        vsnprintf(bytes_extend(bytes, (size_t)size), (size_t)size + 1, format, args);
    }
}

void bytes_format(struct bytes *bytes, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    bytes_vformat(bytes, format, args);
    va_end(args);
}

const char *bytes_string(struct bytes *bytes)
{
    bytes_extend(bytes, 0);
    return bytes->text;
}

void bytes_free(struct bytes *bytes)
{
    free(bytes->text);
    *bytes = (struct bytes){0};
}
