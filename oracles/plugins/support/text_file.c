#include "support/text_file.h"

#include "base/text/text.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

enum {
    CHUNK_SIZE = 64 * 1024,
    LONGEST_CHARACTER = 4
};

static size_t read_at(int fd, void *out, size_t size, off_t offset)
{
    ssize_t got = pread(fd, out, size, offset);
    return got > 0 ? (size_t)got : 0;
}

/* Without a mark, UTF-16 shows by the zero half of its spaces, digits and line ends. */
static const char *wide_encoding(const unsigned char *bytes, size_t size)
{
    size_t zeros[2] = {0};
    for (size_t i = 0; i < size; i++) {
        zeros[i % 2] += bytes[i] == 0;
    }
    size_t high = zeros[1] > zeros[0];
    if (zeros[high] * 16 <= size || zeros[!high] * 8 > zeros[high]) {
        return NULL;
    }
    return high ? "utf-16le" : "utf-16be";
}

/* The first byte beyond ASCII decides, since Latin-1 hardly ever forms a UTF-8 sequence. */
static const char *narrow_encoding(int fd)
{
    char chunk[CHUNK_SIZE];
    size_t size = 0;
    for (off_t offset = 0; (size = read_at(fd, chunk, sizeof(chunk), offset));
         offset += (off_t)size) {
        size_t plain = ascii_span(chunk, size);
        if (plain < size) {
            size = read_at(fd, chunk, LONGEST_CHARACTER, offset + (off_t)plain);
            return utf8_span(chunk, size) ? "utf-8" : ENCODING_LATIN1;
        }
    }
    return "ascii";
}

const char *encoding_detect(int fd)
{
    unsigned char head[4096];
    size_t size = read_at(fd, head, sizeof(head), 0);
    const char *found = encoding_of_mark(head, size);
    found = found ? found : wide_encoding(head, size);
    return found ? found : narrow_encoding(fd);
}

/*
 * Windows-1252 forms a UTF-8 character by chance where punctuation follows an accent: Gruß“, IRMÃ”.
 * It does not form two in a row, nor one that begins with Â, Ã or â outside a word in capitals.
 */
static bool is_plainly_utf8(const char *chunk, size_t at, size_t size)
{
    const uint8_t *bytes = (const uint8_t *)chunk;
    uint32_t code_point = 0;
    size_t next = at + utf8_decode(chunk + at, size - at, &code_point);
    bool follows_capitals = at >= 2 && isupper(bytes[at - 1]) && isupper(bytes[at - 2]);
    return utf8_decode(chunk + next, size - next, &code_point) > 1 ||
           (strchr("\xc2\xc3\xe2", chunk[at]) && !follows_capitals);
}

static bool is_mixed(int fd)
{
    char chunk[CHUNK_SIZE + 2 * LONGEST_CHARACTER];
    bool has_utf8 = false;
    bool has_other = false;
    size_t at = 0;
    size_t size = 0;
    for (off_t offset = 0; (size = read_at(fd, chunk, sizeof(chunk), offset));
         offset += (off_t)at) {
        size_t stop = MIN(size, CHUNK_SIZE);
        for (at = 0; at < stop && (at += ascii_span(chunk + at, stop - at)) < stop;) {
            size_t length = utf8_decode(chunk + at, size - at, &(uint32_t){0});
            has_utf8 = has_utf8 || (length > 0 && is_plainly_utf8(chunk, at, size));
            has_other = has_other || length == 0;
            at += MAX(length, 1);
        }
    }
    return has_utf8 && has_other;
}

const char *encoding_hint(int fd, const char *encoding)
{
    return strcasecmp(encoding, "utf-8") == 0 && is_mixed(fd)
               ? " (the file mixes UTF-8 with another encoding; save all of it as UTF-8)"
               : "";
}

const char *encoding_resolve(int fd, const char *name)
{
    if (!name || strcasecmp(name, "any") == 0) {
        const char *found = encoding_detect(fd);
        bool must_fail = text_equal(found, ENCODING_LATIN1) && is_mixed(fd);
        return must_fail || text_equal(found, "ascii") ? "utf-8" : found;
    }
    if (strcasecmp(name, "utf-16") == 0) {
        return strcmp(encoding_detect(fd), "utf-16be") == 0 ? "utf-16be" : "utf-16le";
    }
    return strcasecmp(name, "latin-1") == 0 ? ENCODING_LATIN1 : name;
}

bool encoding_is_known(const char *name)
{
    CLEANUP(decoder_close) struct decoder decoder;
    return decoder_open(&decoder, encoding_resolve(-1, name), NULL) && name[0];
}

void text_file_open(struct text_file *file, int fd, const char *encoding, const char *replacement)
{
    *file = (struct text_file){.fd = fd};
    file->has_failed = !decoder_open(&file->decoder, encoding, replacement);
}

void text_file_close(struct text_file *file)
{
    decoder_close(&file->decoder);
    buffer_free(&file->chunk);
}

bool text_file_next(struct text_file *file)
{
    char raw[CHUNK_SIZE];
    struct buffer *chunk = &file->chunk;
    buffer_truncate(chunk, 0);
    /* A whole read may only change the converter's state. */
    for (ssize_t got = 1; got > 0 && chunk->size == 0 && !file->has_failed;) {
        got = pread(file->fd, raw, sizeof(raw), file->offset);
        size_t size = (size_t)MAX(got, 0);
        size_t used = decoder_convert(&file->decoder, raw, size, size < sizeof(raw), chunk);
        file->offset += (off_t)used;
        file->has_failed = got != 0 && used == 0;
    }
    size_t length = file->decoder.replacement ? chunk->size : strlen(buffer_text(chunk));
    file->has_failed |= length < chunk->size;
    buffer_truncate(chunk, length);
    return length > 0;
}

bool text_file_read_all(int fd, struct buffer *out)
{
    AUTO_TEXT_FILE file;
    text_file_open(&file, fd, encoding_resolve(fd, NULL), NULL);
    while (text_file_next(&file)) {
        buffer_add(out, file.chunk.bytes, file.chunk.size);
    }
    return !file.has_failed;
}
