#include "verifiers/type/clues/identifier.h"

#include <magic.h>
#include <stdlib.h>

/* Signatures only: no decompressors, and none of the parsers that are built into libmagic. */
enum {
    SIGNATURES_ONLY = MAGIC_NO_CHECK_COMPRESS | MAGIC_NO_CHECK_TAR | MAGIC_NO_CHECK_APPTYPE |
                      MAGIC_NO_CHECK_ELF | MAGIC_NO_CHECK_TEXT | MAGIC_NO_CHECK_CDF |
                      MAGIC_NO_CHECK_CSV | MAGIC_NO_CHECK_ENCODING | MAGIC_NO_CHECK_JSON
};

struct identifier {
    magic_t cookie;
};

struct identifier *identifier_open(struct error *err)
{
    struct identifier *identifier = must_have(malloc(sizeof(*identifier)));
    identifier->cookie = must_have(magic_open(MAGIC_MIME_TYPE | SIGNATURES_ONLY));
    if (magic_load(identifier->cookie, HOLDGATE_MAGIC_DATABASE) != 0) {
        error_record(err, ERROR_SYSTEM, "cannot load %s", HOLDGATE_MAGIC_DATABASE);
        error_record_remedy(err, "install the libmagic-mgc package");
        identifier_close(identifier);
        return NULL;
    }
    return identifier;
}

void identifier_close(struct identifier *identifier)
{
    if (identifier) {
        magic_close(identifier->cookie);
        free(identifier);
    }
}

const char *identifier_guess(struct identifier *identifier, const struct sample *sample)
{
    const char *guess = magic_buffer(identifier->cookie, sample->head, sample->head_size);
    return pool_text(sample->pool, guess ? guess : "application/octet-stream");
}
