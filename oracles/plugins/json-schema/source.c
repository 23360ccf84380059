#include "source.h"

#include "unicode.h"

#include <unistd.h>

enum {
    LARGEST_PIECE = 256 * 1024 * 1024,
    BROKEN_UNIT = 0xdfff /* a lone surrogate, which the parser refuses */
};

/* JSON starts with an ASCII character, so its zero bytes give away a file that has no mark. */
static const struct encoding {
    const char *start; /* a dot is any byte */
    size_t start_size;
    long mark_size;
    int unit_size;
    bool is_big_endian;
} encodings[] = {
    {"\xef\xbb\xbf", 3, 3, 1, false}, {"\xff\xfe\0\0", 4, 4, 4, false},
    {"\0\0\xfe\xff", 4, 4, 4, true},  {"\xff\xfe", 2, 2, 2, false},
    {"\xfe\xff", 2, 2, 2, true},      {".\0\0\0", 4, 0, 4, false},
    {"\0\0\0.", 4, 0, 4, true},       {".\0", 2, 0, 2, false},
    {"\0.", 2, 0, 2, true},           {"", 0, 0, 1, false},
};

static bool starts_like(const struct encoding *encoding, const char *head, size_t size)
{
    for (size_t i = 0; i < encoding->start_size; i++) {
        if (i >= size || (encoding->start[i] != '.' && encoding->start[i] != head[i])) {
            return false;
        }
    }
    return true;
}

bool source_open(struct source *source, const holdgate_call *call, const holdgate_file *file)
{
    int fd = call->open_file(call, file);
    if (fd < 0) {
        return false;
    }
    source->stream = fdopen(fd, "r");
    if (!source->stream) {
        close(fd);
        return false;
    }
    char head[4];
    size_t size = fread(head, 1, sizeof(head), source->stream);
    const struct encoding *encoding = encodings;
    while (!starts_like(encoding, head, size)) {
        encoding++;
    }
    source->unit_size = encoding->unit_size;
    source->is_big_endian = encoding->is_big_endian;
    return fseek(source->stream, encoding->mark_size, SEEK_SET) == 0;
}

static int32_t read_unit(struct source *source)
{
    uint32_t unit = 0;
    for (int i = 0; i < source->unit_size; i++) {
        int byte = getc_unlocked(source->stream);
        if (byte == EOF) {
            return i == 0 ? EOF : BROKEN_UNIT;
        }
        unit |= (uint32_t)byte << 8 * (source->is_big_endian ? source->unit_size - 1 - i : i);
    }
    return unit <= 0x10ffff ? (int32_t)unit : BROKEN_UNIT;
}

static void add_unit(struct source *source, int32_t unit)
{
    if (source->unit_size == 1) {
        bytes_add_char(&source->piece, (char)unit);
        return;
    }
    if (source->unit_size == 2 && is_high_surrogate(unit)) {
        int32_t low = read_unit(source);
        unit = is_low_surrogate(low) ? join_surrogates(unit, low) : BROKEN_UNIT;
    }
    bytes_add_code_point(&source->piece, (uint32_t)unit);
}

static void read_until(struct source *source, int32_t end)
{
    source->piece.size = 0;
    source->problem = NULL;
    for (int32_t unit = 0; (unit = read_unit(source)) != EOF && unit != end;) {
        if (source->piece.size < LARGEST_PIECE) {
            add_unit(source, unit);
        } else {
            source->problem = "it is over 256 MiB, the limit for one JSON document";
        }
    }
    if (ferror(source->stream)) {
        source->problem = "it cannot be read to its end";
    }
}

void source_read_all(struct source *source)
{
    read_until(source, EOF);
}

bool source_read_line(struct source *source)
{
    if (feof(source->stream) || ferror(source->stream)) {
        return false;
    }
    read_until(source, '\n');
    return true;
}

void source_close(struct source *source)
{
    if (source->stream) {
        fclose(source->stream);
    }
    bytes_free(&source->piece);
}
