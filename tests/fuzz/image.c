/*
 * The input is an image's documents, with a NUL between them: index.json, manifest.json, then
 * blobs. "@N" in one stands for the digest of a later one, since no fuzzer would guess it.
 */
#include "runner/image/manifest.h"

#include "base/text/text.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum {
    DOCUMENTS = 8
};

struct document {
    const char *text;
    struct digest sha256;
};

static bool read_document(void *context, const char *name, struct buffer *out)
{
    const char *names[DOCUMENTS] = {"index.json", "manifest.json"};
    const struct document *documents = context;
    for (size_t i = 0; i < DOCUMENTS; i++) {
        if (text_equal(name, names[i]) || text_ends_with(name, documents[i].sha256.hex)) {
            buffer_add_text(out, documents[i].text);
            return true;
        }
    }
    return false;
}

static void fill_in(struct pool *pool, struct document *documents, size_t number)
{
    AUTO_BUFFER text = {0};
    for (const char *at = documents[number].text; *at; at++) {
        if (at[0] == '@' && at[1] >= '0' && at[1] < '0' + DOCUMENTS) {
            buffer_add_text(&text, documents[*++at - '0'].sha256.hex);
        } else {
            buffer_add_char(&text, *at);
        }
    }
    documents[number] = (struct document){pool_text(pool, buffer_text(&text)),
                                          digest_of(buffer_text(&text), text.size)};
}

static void check_plan(struct pool *pool, struct document *documents, const struct digest *pin)
{
    struct image_plan plan;
    struct error err;
    if (!manifest_plan(pool, &(struct image_source){read_document, documents}, pin, &plan, &err)) {
        return;
    }
    LIST_EACH(layer, &plan.layers) {
        if (!plan.is_found || !layer->name || !digest_is_set(&layer->sha256)) {
            abort();
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_POOL pool = {0};
    struct document documents[DOCUMENTS] = {0};
    const char *bytes = pool_bytes(&pool, data, size);
    for (size_t i = 0, at = 0; i < DOCUMENTS; i++) {
        documents[i].text = bytes + at;
        at = MIN(size, at + strlen(bytes + at) + 1);
    }
    for (size_t i = DOCUMENTS; i-- > 0;) {
        fill_in(&pool, documents, i);
    }
    manifest_is_present(&(struct image_source){read_document, documents});
    check_plan(&pool, documents, &(struct digest){0});
    for (size_t i = 0; i < DOCUMENTS; i++) {
        check_plan(&pool, documents, &documents[i].sha256);
    }
    return 0;
}
