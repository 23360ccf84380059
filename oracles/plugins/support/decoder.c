#include "support/decoder.h"

#include "support/memory.h"
#include "support/utf8.h"

#include <stdint.h>
#include <strings.h>
#include <unistd.h>

enum {
    CHUNK_SIZE = 64 * 1024,
    LONGEST_CHARACTER = 4
};

static const struct {
    const char *encoding;
    const char *bytes;
    size_t size;
} marks[] = {
    {"utf-8", "\xef\xbb\xbf", 3}, {"utf-32le", "\xff\xfe\0\0", 4}, {"utf-32be", "\0\0\xfe\xff", 4},
    {"utf-16le", "\xff\xfe", 2},  {"utf-16be", "\xfe\xff", 2},
};

static size_t ascii_length(const unsigned char *bytes, size_t size)
{
    size_t at = 0;
    for (uint64_t word = 0; at + sizeof(word) <= size; at += sizeof(word)) {
        memcpy(&word, bytes + at, sizeof(word));
        if (word & 0x8080808080808080U) {
            break;
        }
    }
    while (at < size && bytes[at] < 0x80) {
        at++;
    }
    return at;
}

static size_t utf8_length(const unsigned char *bytes, size_t size)
{
    size_t at = ascii_length(bytes, size);
    for (size_t length = 0; at < size && (length = utf8_sequence_length(bytes + at, size - at));) {
        at += length;
        at += ascii_length(bytes + at, size - at);
    }
    return at;
}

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
    unsigned char chunk[CHUNK_SIZE];
    size_t size = 0;
    for (off_t offset = 0; (size = read_at(fd, chunk, sizeof(chunk), offset));
         offset += (off_t)size) {
        size_t plain = ascii_length(chunk, size);
        if (plain < size) {
            size = read_at(fd, chunk, LONGEST_CHARACTER, offset + (off_t)plain);
            return utf8_sequence_length(chunk, size) ? "utf-8" : ENCODING_LATIN1;
        }
    }
    return "ascii";
}

const char *encoding_detect(int fd)
{
    unsigned char head[4096];
    size_t size = read_at(fd, head, sizeof(head), 0);
    for (size_t i = 0; i < LENGTH_OF(marks); i++) {
        if (size >= marks[i].size && memcmp(head, marks[i].bytes, marks[i].size) == 0) {
            return marks[i].encoding;
        }
    }
    const char *wide = wide_encoding(head, size);
    return wide ? wide : narrow_encoding(fd);
}

const char *encoding_resolve(int fd, const char *name)
{
    if (!name || strcasecmp(name, "any") == 0) {
        const char *found = encoding_detect(fd);
        return strcmp(found, "ascii") == 0 ? "utf-8" : found;
    }
    if (strcasecmp(name, "utf-16") == 0) {
        return strcmp(encoding_detect(fd), "utf-16be") == 0 ? "utf-16be" : "utf-16le";
    }
    return strcasecmp(name, "latin-1") == 0 ? ENCODING_LATIN1 : name;
}

bool encoding_is_known(const char *name)
{
    struct decoder decoder;
    decoder_open(&decoder, -1, encoding_resolve(-1, name));
    decoder_close(&decoder);
    return name[0] && !decoder.has_failed;
}

void decoder_open(struct decoder *decoder, int fd, const char *encoding)
{
    *decoder = (struct decoder){.fd = fd};
    if (strcasecmp(encoding, "utf-8") != 0) {
        iconv_t converter = iconv_open("UTF-8", encoding);
        decoder->has_failed = (intptr_t)converter == -1;
        decoder->converter = decoder->has_failed ? NULL : converter;
    }
}

void decoder_close(struct decoder *decoder)
{
    if (decoder->converter) {
        iconv_close(decoder->converter);
    }
    decoder->converter = NULL;
}

/* These two stop short of a cut or bad character, so that the next call starts with it. */
static size_t read_utf8(struct decoder *decoder, char *out, size_t size)
{
    ssize_t got = pread(decoder->fd, out, size, decoder->offset);
    size_t length = got > 0 ? utf8_length((const unsigned char *)out, (size_t)got) : 0;
    decoder->offset += (off_t)length;
    decoder->has_failed = got != 0 && length == 0;
    return length;
}

/* Some bytes only change the converter's state, and it may hold a letter back until the end. */
static size_t read_converted(struct decoder *decoder, char *out, size_t size)
{
    char chunk[CHUNK_SIZE];
    size_t out_left = size;
    for (ssize_t got = 1; got > 0 && out_left == size && !decoder->has_failed;) {
        got = pread(decoder->fd, chunk, sizeof(chunk), decoder->offset);
        char *in = chunk;
        size_t in_left = got > 0 ? (size_t)got : 0;
        iconv(decoder->converter, got == 0 ? NULL : &in, &in_left, &out, &out_left);
        decoder->offset += in - chunk;
        decoder->has_failed = got != 0 && in == chunk;
    }
    return size - out_left;
}

size_t decoder_read(struct decoder *decoder, char *out, size_t size)
{
    if (decoder->has_failed) {
        return 0;
    }
    bool is_start = decoder->offset == 0;
    size_t length = (decoder->converter ? read_converted : read_utf8)(decoder, out, size);
    if (is_start && length >= marks[0].size && memcmp(out, marks[0].bytes, marks[0].size) == 0) {
        length -= marks[0].size;
        memmove(out, out + marks[0].size, length);
        if (length == 0) {
            return decoder_read(decoder, out, size);
        }
    }
    const char *nul = memchr(out, '\0', length);
    decoder->has_failed |= nul != NULL;
    return nul ? (size_t)(nul - out) : length;
}

bool decode_file(int fd, struct bytes *out)
{
    char chunk[CHUNK_SIZE];
    ENDS_WITH(decoder_close) struct decoder decoder;
    decoder_open(&decoder, fd, encoding_resolve(fd, NULL));
    for (size_t size = 1; size > 0;) {
        size = decoder_read(&decoder, chunk, sizeof(chunk));
        bytes_add(out, chunk, size);
    }
    return !decoder.has_failed;
}
