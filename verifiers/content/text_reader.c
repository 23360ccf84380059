#include "verifiers/content/text_reader.h"

#include "base/text/path.h"
#include "base/text/text.h"
#include "verifiers/content/byte_count.h"

#include <dlfcn.h>
#include <endian.h>
#include <err.h>
#include <gnu/libc-version.h>
#include <string.h>
#include <sysexits.h>

enum {
    CHUNK_SIZE = 64 * 1024
};

static const char *const names[] = {
    [ENCODING_BINARY] = "utf-8",     [ENCODING_BYTES] = "utf-8",
    [ENCODING_UTF16LE] = "utf-16le", [ENCODING_UTF16BE] = "utf-16be",
    [ENCODING_UTF32LE] = "utf-32le", [ENCODING_UTF32BE] = "utf-32be",
};

static size_t unit_size(enum text_encoding encoding)
{
    return encoding >= ENCODING_UTF32LE ? 4 : encoding >= ENCODING_UTF16LE ? 2 : 1;
}

static inline uint32_t unit_at(const uint8_t *bytes, enum text_encoding encoding)
{
    if (unit_size(encoding) == 2) {
        uint16_t unit = 0;
        memcpy(&unit, bytes, sizeof(unit));
        return encoding == ENCODING_UTF16BE ? be16toh(unit) : le16toh(unit);
    }
    uint32_t unit = 0;
    memcpy(&unit, bytes, sizeof(unit));
    return encoding == ENCODING_UTF32BE ? be32toh(unit) : le32toh(unit);
}

/* A few stray controls do not make a file binary: a reader of text would skip them too. */
static bool reads_as_text(const uint8_t *head, size_t size, enum text_encoding encoding)
{
    size_t step = unit_size(encoding);
    size_t units = size / step;
    size_t most_stray = units / 64;
    if (step == 1) {
        return bytes_count_stray_controls(head, size) <= most_stray;
    }
    size_t stray = 0;
    size_t ascii = 0;
    for (size_t i = 0; i < units && stray <= most_stray; i++) {
        uint32_t unit = unit_at(head + i * step, encoding);
        stray += unit < 0x80 && is_stray_control((uint8_t)unit);
        ascii += unit < 0x80;
    }
    return stray <= most_stray && units > 1 && ascii > units / 8;
}

enum text_encoding text_encoding_guess(const uint8_t *head, size_t size)
{
    const char *marked = encoding_of_mark(head, size);
    size = MIN(size, 8 * 1024);
    for (enum text_encoding guess = ENCODING_BYTES; guess <= ENCODING_UTF32BE; guess++) {
        if (marked ? text_equal(marked, names[guess]) : reads_as_text(head, size, guess)) {
            return guess;
        }
    }
    return ENCODING_BINARY;
}

/* Text that went unread must not count as clean. A worker that ends makes the file UNKNOWN. */
static void open_decoder(struct text_reader *reader)
{
    if (!decoder_open(&reader->decoder, names[reader->encoding], "\xef\xbf\xbd")) {
        err(EX_SOFTWARE, "iconv cannot load its module for %s", names[reader->encoding]);
    }
    reader->decoder.keeps_mark = reader->encoding == ENCODING_BINARY;
}

bool text_reader_next(struct text_reader *reader)
{
    if (!reader->decoder.encoding) {
        open_decoder(reader);
    }
    char raw[CHUNK_SIZE];
    size_t size = source_read(reader->source, reader->offset, raw, sizeof(raw));
    bool is_last = size < sizeof(raw) || reader->offset + (int64_t)size == reader->source.size;
    size -= size % unit_size(reader->encoding);
    reader->offset +=
        (int64_t)decoder_convert(&reader->decoder, raw, size, is_last, &reader->chunk);
    return reader->chunk.size > 0;
}

void text_reader_free(struct text_reader *reader)
{
    decoder_close(&reader->decoder);
    buffer_free(&reader->chunk);
}

const char *library_folder(struct pool *pool)
{
    Dl_info libc = {0};
    dladdr(gnu_get_libc_version(), &libc);
    return path_parent(pool, libc.dli_fname);
}
