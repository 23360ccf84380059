#include "verifiers/reader/position.h"

#include <string.h>

static const struct {
    const char *bytes;
    size_t size;
} line_breaks[] = {
    [ENCODING_BINARY] = {"\n", 1},        [ENCODING_BYTES] = {"\n", 1},
    [ENCODING_UTF16LE] = {"\n\0", 2},     [ENCODING_UTF16BE] = {"\0\n", 2},
    [ENCODING_UTF32LE] = {"\n\0\0\0", 4}, [ENCODING_UTF32BE] = {"\0\0\0\n", 4},
};

struct position position_seek(struct source file, enum text_encoding encoding, struct position from,
                              struct position until)
{
    char chunk[64 * KIB];
    size_t unit = line_breaks[encoding].size;
    file = source_part(file, 0, until.offset - until.offset % (int64_t)unit);
    while (from.offset < file.size && from.line < until.line) {
        size_t size = source_read(file, from.offset, chunk, sizeof(chunk));
        size_t at = 0;
        while (at < size && from.line < until.line) {
            const char *found = memmem(chunk + at, size - at, line_breaks[encoding].bytes, unit);
            bool is_break = found && (size_t)(found - chunk) % unit == 0;
            from.line += is_break;
            at = found ? (size_t)(found - chunk) + (is_break ? unit : 1) : size;
        }
        from.offset += (int64_t)at;
    }
    return from;
}
