#include "verifiers/type/picture.h"

#include <ctype.h>
#include <string.h>

/* Reads forward through a window, so that a picture of tiny blocks costs few system calls. */
struct cursor {
    struct source source;
    int64_t offset;
    int64_t window_start;
    int64_t window_end;
    uint8_t window[16 * 1024];
};

/* The next `size` bytes, good until the next call, or NULL if the source ends before them. */
static const uint8_t *peek(struct cursor *cursor, int64_t size)
{
    if (cursor->offset + size > cursor->window_end) {
        size_t got =
            source_read(cursor->source, cursor->offset, cursor->window, sizeof(cursor->window));
        cursor->window_start = cursor->offset;
        cursor->window_end = cursor->offset + (int64_t)got;
    }
    bool is_there = cursor->offset + size <= cursor->window_end;
    return is_there ? cursor->window + (cursor->offset - cursor->window_start) : NULL;
}

static const uint8_t *take(struct cursor *cursor, int64_t size)
{
    const uint8_t *bytes = peek(cursor, size);
    cursor->offset += size;
    return bytes;
}

static int take_byte(struct cursor *cursor)
{
    const uint8_t *byte = take(cursor, 1);
    return byte ? *byte : -1;
}

/* Each walker starts after the signature, and on success leaves the cursor at the end. */

static bool walk_png(struct cursor *cursor)
{
    bool has_pixels = false;
    for (const uint8_t *chunk = NULL; (chunk = take(cursor, 8));) {
        const uint8_t *name = chunk + 4;
        if (!isalpha(name[0]) || !isalpha(name[1]) || !isalpha(name[2]) || !isalpha(name[3])) {
            return false;
        }
        cursor->offset += (int64_t)big_endian(chunk, 4) + 4; /* the body and its CRC */
        has_pixels |= memcmp(name, "IDAT", 4) == 0;
        if (memcmp(name, "IEND", 4) == 0) {
            return has_pixels;
        }
    }
    return false;
}

enum {
    JPEG_TEMPORARY = 0x01,
    JPEG_FIRST_SEGMENT = 0xc0,
    JPEG_FIRST_RESTART = 0xd0,
    JPEG_START = 0xd8,
    JPEG_END = 0xd9,
    JPEG_FILL = 0xff,
};

/* Passes over coded pixels, and over stray bytes between segments, as decoders do. */
static int next_jpeg_marker(struct cursor *cursor)
{
    for (const uint8_t *rest = NULL; (rest = peek(cursor, 2));) {
        int64_t size = cursor->window_end - cursor->offset - 1;
        const uint8_t *fill = memchr(rest, JPEG_FILL, (size_t)size);
        cursor->offset += fill ? fill - rest + 1 : size;
        if (fill && fill[1] > JPEG_TEMPORARY && fill[1] != JPEG_FILL &&
            (fill[1] < JPEG_FIRST_RESTART || fill[1] >= JPEG_START)) {
            return take_byte(cursor);
        }
    }
    return -1;
}

static bool walk_jpeg(struct cursor *cursor)
{
    for (int marker = 0; (marker = next_jpeg_marker(cursor)) != JPEG_END;) {
        const uint8_t *length = peek(cursor, 2);
        if (marker < JPEG_FIRST_SEGMENT || marker == JPEG_START || !length) {
            return false;
        }
        cursor->offset += (int64_t)big_endian(length, 2);
    }
    return true;
}

static int64_t gif_palette_size(uint8_t flags)
{
    return flags & 0x80 ? 6 << (flags & 7) : 0;
}

static void skip_gif_data(struct cursor *cursor)
{
    for (int size = 0; (size = take_byte(cursor)) > 0;) {
        cursor->offset += size;
    }
}

static bool walk_gif(struct cursor *cursor)
{
    const uint8_t *screen = take(cursor, 7);
    if (!screen) {
        return false;
    }
    cursor->offset += gif_palette_size(screen[4]);
    for (bool has_pixels = false;; skip_gif_data(cursor)) {
        int block = take_byte(cursor);
        const uint8_t *frame = block == ',' ? take(cursor, 9) : NULL;
        if (frame) {
            has_pixels = true;
            cursor->offset += gif_palette_size(frame[8]);
        } else if (block != '!') {
            cursor->offset -= block != ';'; /* some writers leave the trailer out */
            return block != ',' && has_pixels;
        }
        cursor->offset++; /* a frame's code size, or an extension's label */
    }
}

static bool walk_webp(struct cursor *cursor)
{
    const uint8_t *header = take(cursor, 8);
    if (!header || memcmp(header + 4, "WEBP", 4) != 0) {
        return false;
    }
    int64_t end = 8 + (int64_t)little_endian(header, 4);
    for (const uint8_t *chunk = NULL; (chunk = take(cursor, 8)) && isalpha(chunk[0]);) {
        int64_t size = (int64_t)little_endian(chunk + 4, 4);
        cursor->offset += size;
        cursor->offset += cursor->offset < end ? size % 2 : 0; /* the last pad may be left out */
        if (cursor->offset >= end) {
            return cursor->offset == end;
        }
    }
    return false;
}

enum {
    BMP_FILE_HEADER_SIZE = 14,
    BMP_CORE_HEADER_SIZE = 12,
    BMP_INFO_HEADER_SIZE = 40,
    BMP_V5_HEADER_SIZE = 124,
};

/* -1 if the header makes no sense. */
static int64_t bmp_pixels_size(const uint8_t *info, int64_t info_size)
{
    size_t field = info_size == BMP_CORE_HEADER_SIZE ? 2 : 4;
    int64_t width = (int32_t)little_endian(info + 4, field);
    int64_t height = (int32_t)little_endian(info + 4 + field, field); /* negative: top down */
    int64_t planes = (int64_t)little_endian(info + 4 + 2 * field, 2);
    int64_t bits = (int64_t)little_endian(info + 6 + 2 * field, 2);
    uint64_t method = info_size >= BMP_INFO_HEADER_SIZE ? little_endian(info + 16, 4) : 0;
    if (planes != 1 || width <= 0 || bits > 64) {
        return -1;
    }
    bool is_compressed = method != 0 && method != 3 && method != 6; /* 3 and 6 are bit masks */
    if (is_compressed) {
        return (int64_t)little_endian(info + 20, 4);
    }
    int64_t row_size = (width * bits + 31) / 32 * 4;
    return row_size > INT32_MAX ? -1 : row_size * MAX(height, -height);
}

/* The size in the file header is ignored, as readers ignore it: it could cover a second file. */
static bool walk_bmp(struct cursor *cursor)
{
    const uint8_t *header = take(cursor, 12);
    int64_t pixels_at = header ? (int64_t)little_endian(header + 8, 4) : 0;
    const uint8_t *info = peek(cursor, 4);
    int64_t info_size = info ? (int64_t)little_endian(info, 4) : 0;
    if (info_size < BMP_CORE_HEADER_SIZE || info_size > BMP_V5_HEADER_SIZE ||
        pixels_at < BMP_FILE_HEADER_SIZE + info_size) {
        return false;
    }
    info = peek(cursor, MAX(info_size, 16));
    int64_t pixels_size = info ? bmp_pixels_size(info, info_size) : -1;
    if (pixels_size <= 0) {
        return false;
    }
    cursor->offset = pixels_at + pixels_size;
    if (info_size == BMP_V5_HEADER_SIZE && memcmp(info + 56, "DEBM", 4) == 0) {
        uint64_t profile_end = little_endian(info + 112, 4) + little_endian(info + 116, 4);
        cursor->offset = MAX(cursor->offset, BMP_FILE_HEADER_SIZE + (int64_t)profile_end);
    }
    return true;
}

int64_t picture_end(struct source bytes)
{
    static const struct {
        const char *signature;
        int64_t walk_from;
        bool (*walk)(struct cursor *cursor);
    } walkers[] = {
        {"\x89PNG\r\n\x1a\n", 8, walk_png},
        {"\xff\xd8\xff", 2, walk_jpeg},
        {"GIF87a", 6, walk_gif},
        {"GIF89a", 6, walk_gif},
        {"RIFF", 4, walk_webp},
        {"BM", 2, walk_bmp},
    };
    char start[8] = {0};
    source_read(bytes, 0, start, sizeof(start));
    for (size_t i = 0; i < COUNT_OF(walkers); i++) {
        if (memcmp(start, walkers[i].signature, strlen(walkers[i].signature)) == 0) {
            struct cursor cursor = {.source = bytes, .offset = walkers[i].walk_from};
            return walkers[i].walk(&cursor) && cursor.offset <= bytes.size ? cursor.offset : -1;
        }
    }
    return -1;
}
