#include "verifiers/type/clues/pdf_shape.h"

#include <ctype.h>
#include <string.h>

enum {
    HEADER_REACH = 1024,
    CHUNK_SIZE = 16 * 1024,
    OVERLAP = 64
};

static bool is_pdf_space(int byte)
{
    return byte == 0 || isspace(byte);
}

/* Moves `at` back over a run of bytes of one class, and says whether there was one. */
static bool skip_back(const uint8_t *start, const uint8_t **at, bool is_digits)
{
    const uint8_t *end = *at;
    while (*at > start && (is_digits ? isdigit((*at)[-1]) != 0 : is_pdf_space((*at)[-1]))) {
        --*at;
    }
    return *at < end;
}

/* Looks for "12 0 obj". */
static bool has_object(const uint8_t *chunk, size_t size)
{
    const uint8_t *end = chunk + size;
    for (const uint8_t *at = chunk; (at = memmem(at, (size_t)(end - at), "obj", 3)); at++) {
        const uint8_t *back = at;
        skip_back(chunk, &back, false);
        if (skip_back(chunk, &back, true) && skip_back(chunk, &back, false) &&
            skip_back(chunk, &back, true)) {
            return true;
        }
    }
    return false;
}

static bool has_trailer(const uint8_t *chunk, size_t size)
{
    return memmem(chunk, size, "trailer", strlen("trailer")) ||
           memmem(chunk, size, "startxref", strlen("startxref"));
}

/* Asks no more than readers do, which rebuild a broken cross-reference table from the objects. */
enum pdf_shape pdf_shape(const struct sample *sample)
{
    size_t reach = MIN(sample->head_size, HEADER_REACH + strlen("%PDF"));
    if (!memmem(sample->head, reach, "%PDF-", strlen("%PDF-"))) {
        return PDF_NONE;
    }
    bool objects = false;
    bool trailer = false;
    for (int64_t at = 0; at < sample->bytes.size && !(objects && trailer); at += CHUNK_SIZE) {
        uint8_t chunk[CHUNK_SIZE + OVERLAP];
        size_t size = source_read(sample->bytes, at, chunk, sizeof(chunk));
        objects = objects || has_object(chunk, size);
        trailer = trailer || has_trailer(chunk, size);
    }
    if (!objects) {
        return PDF_NONE;
    }
    return trailer ? PDF_WHOLE : PDF_CUT_SHORT;
}
