#include "quarantine/verify/yara.h"

#include "base/text/encoding.h"
#include "base/text/path.h"
#include "base/text/text.h"

#include <string.h>

#define MOST_BYTES (64 * MIB)

static bool is_listed(const struct evaluation *evaluation, const char *path)
{
    AUTO_POOL pool = {0};
    LIST_EACH(name, &evaluation->policy.checks.yara) {
        const char *listed = path_normalize(&pool, *name);
        if (text_equal(path, listed) ||
            (path_is_within(path, listed) && text_is_one_of(path_extension(path), "yar yara"))) {
            return true;
        }
    }
    return false;
}

struct artifacts yara_files(const struct evaluation *evaluation)
{
    struct artifacts files = {0};
    LIST_EACH(file, &evaluation->bundle.files) {
        if (artifact_has_bytes(file) && is_listed(evaluation, file->path)) {
            LIST_ADD(evaluation->pool, &files, *file);
        }
    }
    return files;
}

/* libyara takes no byte order mark, and would stop without a word at a NUL. */
static bool read_one(struct evaluation *evaluation, const struct artifact *file, struct pairs *out,
                     struct error *err)
{
    AUTO_BUFFER bytes = {0};
    AUTO_BUFFER text = {0};
    CLEANUP(decoder_close) struct decoder decoder = {0};
    if (!blobs_read(&evaluation->blobs, &file->sha256, &bytes, err)) {
        return false;
    }
    const char *marked = encoding_of_mark(buffer_text(&bytes), bytes.size);
    if (decoder_open(&decoder, marked ? marked : "utf-8", "?")) {
        decoder_convert(&decoder, buffer_text(&bytes), bytes.size, true, &text);
    }
    if (!decoder.encoding || strlen(buffer_text(&text)) != text.size) {
        return error_set(err, ERROR_POLICY, "%s is not the text of rules", file->path);
    }
    LIST_ADD(evaluation->pool, out,
             (struct pair){file->path, pool_text(evaluation->pool, buffer_text(&text))});
    return true;
}

bool yara_read(struct evaluation *evaluation, struct pairs *out, struct error *err)
{
    struct artifacts files = yara_files(evaluation);
    int64_t size = 0;
    LIST_EACH(file, &files) {
        size += file->size;
        if (size > MOST_BYTES) {
            return error_set(err, ERROR_POLICY, "its files are over 64 MiB together");
        }
        if (!read_one(evaluation, file, out, err)) {
            return false;
        }
    }
    return true;
}

bool yara_validate(struct evaluation *evaluation, struct error *err)
{
    AUTO_INSPECTOR inspector = {0};
    struct inspection_order order = {.timeout_ms = evaluation->policy.checks.deadline_ms};
    struct inspection inspection;
    if (!yara_read(evaluation, &order.plan.yara, err)) {
        return false;
    }
    if (order.plan.yara.count == 0) {
        return error_set(err, ERROR_POLICY, "there is no .yar or .yara file in it");
    }
    inspector_start(&inspector, evaluation->pool,
                    &(struct engine_config){.workspace = &evaluation->workspace}, &order.scope);
    inspector_begin(&inspector, evaluation->pool, &order);
    /* A worker that fails here will fail again, and the checks will then be UNKNOWN. */
    return inspector_finish(&inspector, &inspection, err) &&
           (!inspection.tree.yara_problem ||
            error_set(err, ERROR_POLICY, "%s", inspection.tree.yara_problem));
}
