#include "verifiers/reader/mask.h"

#include "base/os/fd.h"
#include "verifiers/secret/secret.h"

#include <string.h>
#include <unistd.h>

/* A secret that is cut off must be seen whole. This holds the longest, all escaped, in UTF-32. */
#define SEARCHED_BEYOND (2 * MIB)

/* How an encoding spells an ASCII character: zeros, but for one byte. */
static const struct unit {
    size_t size;
    size_t character_at;
} units[] = {
    [ENCODING_BINARY] = {1, 0},  [ENCODING_BYTES] = {1, 0},   [ENCODING_UTF16LE] = {2, 0},
    [ENCODING_UTF16BE] = {2, 1}, [ENCODING_UTF32LE] = {4, 0}, [ENCODING_UTF32BE] = {4, 3},
};

struct masking {
    struct masked result;
    struct source file;
    enum text_encoding encoding;
    bool ok;
    struct error *err;
};

bool scratch_write(struct source range, int64_t offset, const void *bytes, size_t size,
                   struct error *err)
{
    return (lseek(range.fd, range.start + offset, SEEK_SET) >= 0 &&
            fd_write_all(range.fd, bytes, size)) ||
           error_errno(err, "cannot write a scratch file");
}

static uint8_t mask_for(uint8_t character, enum text_encoding encoding)
{
    if (encoding == ENCODING_BINARY) {
        return character == MASK ? (uint8_t)~MASK : MASK;
    }
    return character == '\n' || character == '\r' ? character : MASK;
}

static void mask_chunk(uint8_t *chunk, size_t size, enum text_encoding encoding)
{
    struct unit unit = units[encoding];
    for (size_t at = 0; at < size; at += unit.size) {
        uint8_t mask = mask_for(chunk[at + unit.character_at], encoding);
        memset(chunk + at, 0, unit.size);
        chunk[at + unit.character_at] = mask;
    }
}

static void overwrite(void *context, int64_t start, int64_t end, bool is_continued)
{
    struct masking *masking = context;
    int64_t unit = (int64_t)units[masking->encoding].size;
    start -= start % unit;
    struct source secret = source_part(masking->result.copy, start, roundup(end, unit) - start);
    uint8_t current[KIB];
    uint8_t masked[KIB] = {0};
    bool is_new = false; /* one secret can be found in several ways */
    for (int64_t at = 0; masking->ok && at < secret.size; at += (int64_t)sizeof(current)) {
        size_t size = source_read(secret, at, current, sizeof(current));
        source_read(masking->file, start + at, masked, size);
        mask_chunk(masked, size, masking->encoding);
        is_new |= memcmp(masked, current, size) != 0;
        masking->ok = scratch_write(secret, at, masked, size, masking->err);
    }
    masking->result.count += is_new && !is_continued;
}

static bool copy_start(struct source file, struct source copy, struct error *err)
{
    uint8_t chunk[64 * KIB];
    file = source_part(file, 0, copy.size);
    for (int64_t at = 0; at < file.size; at += (int64_t)sizeof(chunk)) {
        if (!scratch_write(copy, at, chunk, source_read(file, at, chunk, sizeof(chunk)), err)) {
            return false;
        }
    }
    return true;
}

bool mask_secrets(struct source file, int64_t size, enum text_encoding encoding,
                  struct spool *spool, struct masked *out, struct error *err)
{
    struct masking masking = {{{spool->fd, spool->end, size}}, file, encoding, true, err};
    spool->end += size;
    if (!copy_start(file, masking.result.copy, err)) {
        return false;
    }
    AUTO_BUFFER head = {0};
    struct sample sample = {.bytes = source_part(file, 0, size + SEARCHED_BEYOND)};
    sample_begin(&sample, &head);
    secret_locate(&sample, &(struct secret_witness){overwrite, &masking});
    *out = masking.result;
    return masking.ok;
}
