/* Pictures and fonts keep names, comments and metadata under the same compression as the rest. */
#include "verifiers/parts/decoders.h"

#include <string.h>

void png_decode(struct parts *parts)
{
    enum {
        FIRST_CHUNK_AT = 8,
        FRAME_SIZE = 12 /* a chunk's size, type and checksum */
    };
    for (size_t at = FIRST_CHUNK_AT; at + FRAME_SIZE <= parts->size;) {
        const uint8_t *type = parts->bytes + at + 4;
        size_t end = MIN(parts->size, at + FRAME_SIZE + big_endian(parts->bytes + at, 4));
        if (memcmp(type, "zTXt", 4) == 0 || memcmp(type, "iTXt", 4) == 0) {
            embedded_search(parts, at, end);
        }
        at = end;
    }
}

static bool write_brotli(struct parts *parts, struct source packed, const char *label)
{
    bool is_whole = decode_brotli(packed, &(int64_t){0}, &parts->sink) == DECODED_WHOLE;
    if (is_whole) {
        part_end(parts, MEMBER_PART, "%s", label);
    } else {
        part_drop(parts);
    }
    return is_whole;
}

/* The tables are one stream. Its start is far harder to work out than its end, but for padding. */
static void decode_woff2(struct parts *parts)
{
    enum {
        HEADER_SIZE = 48,
        TABLES_SIZE_AT = 20,
        METADATA_AT = 28,
        PRIVATE_AT = 40,
        MOST_PADDING = 3
    };
    struct source file = source_in_memory(parts->bytes, parts->size);
    uint8_t header[HEADER_SIZE] = {0};
    source_read(file, 0, header, sizeof(header));
    int64_t size = (int64_t)big_endian(header + TABLES_SIZE_AT, 4);
    int64_t metadata = (int64_t)big_endian(header + METADATA_AT, 4);
    int64_t private = (int64_t)big_endian(header + PRIVATE_AT, 4);
    int64_t end = metadata ? metadata : private ? private : file.size;
    bool is_whole = false;
    for (int padding = 0; !is_whole && padding <= MOST_PADDING; padding++) {
        is_whole = write_brotli(parts, source_part(file, end - padding - size, size), "tables");
    }
    size = (int64_t)big_endian(header + METADATA_AT + 4, 4);
    if (!is_whole ||
        (metadata && !write_brotli(parts, source_part(file, metadata, size), "metadata"))) {
        parts_report_gap(parts, "this font is damaged");
    }
}

/* In the first version, each table is a zlib stream. */
void woff_decode(struct parts *parts)
{
    if (parts->bytes[3] == '2') {
        decode_woff2(parts);
    } else {
        embedded_search(parts, 0, parts->size);
    }
}
