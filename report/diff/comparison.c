#include "report/diff/comparison.h"

#include "base/text/text.h"
#include "report/diff/line_diff.h"

#include <string.h>

#define LARGEST_TEXT (2 * MIB)
#define LARGEST_FILE (64 * MIB) /* an archive's list can be short, however large it is */
#define LARGEST_INERT_TEXT (8 * LARGEST_TEXT)
#define TOO_LARGE "it is too large to compare by line"

struct comparer {
    struct pool *pool;
    struct reader_client *client;
    const struct run *before;
    const struct run *after;
    int64_t room; /* for patches */
    struct comparison result;
};

static bool collect(void *context, const char *text, size_t size, struct error *err)
{
    struct buffer *collected = context;
    buffer_add(collected, text, size);
    return collected->size <= LARGEST_INERT_TEXT || error_set(err, ERROR_INPUT, TOO_LARGE);
}

/* What is not a file has no lines. */
static bool read_side(struct comparer *comparer, const struct artifact *artifact,
                      struct change *change, struct buffer *out, struct error *err)
{
    if (!artifact || artifact->kind != ARTIFACT_FILE) {
        return true;
    }
    if (artifact->purged || artifact->size > LARGEST_FILE) {
        return error_set(err, ERROR_INPUT, artifact->purged ? "its bytes were purged" : TOO_LARGE);
    }
    struct read_request request = {artifact->path, artifact->size, NULL, LARGEST_TEXT, true};
    struct preview preview;
    if (!reader_client_read(comparer->client, &artifact->sha256, &request,
                            &(struct text_sink){collect, out}, &preview, err)) {
        return false;
    }
    LIST_EACH(note, &preview.notes) {
        texts_add_once(comparer->pool, &change->notes, *note);
    }
    if (preview.kind == PREVIEW_BINARY || preview.shown < preview.size) {
        return error_set(err, ERROR_INPUT,
                         preview.kind == PREVIEW_BINARY ? "it is binary" : TOO_LARGE);
    }
    if (preview.kind == PREVIEW_ARCHIVE) {
        texts_add_once(comparer->pool, &change->notes,
                       "it is an archive, compared by its list of members");
    }
    if (preview.masked > 0) {
        texts_add_once(comparer->pool, &change->notes,
                       "secrets are masked, so a change to one may not show");
    }
    return true;
}

/* Keeps as many whole lines as there is room for. */
static void keep_patch(struct comparer *comparer, const struct buffer *patch, struct change *change)
{
    const char *last = memrchr(patch->bytes, '\n', MIN(patch->size, (size_t)comparer->room));
    size_t size = last ? (size_t)(last - patch->bytes) + 1 : 0;
    change->patch = last ? pool_bytes(comparer->pool, patch->bytes, size) : NULL;
    comparer->room -= (int64_t)size;
    if (size < patch->size) {
        comparer->result.is_cut = true;
        LIST_ADD(comparer->pool, &change->notes, "its lines are cut short, at the limit on output");
    }
}

static bool compare_lines(struct comparer *comparer, struct change *change, struct error *err)
{
    AUTO_BUFFER before = {0};
    AUTO_BUFFER after = {0};
    AUTO_BUFFER patch = {0};
    if (comparer->result.is_cut) {
        return error_set(err, ERROR_INPUT, "its lines are left out, at the limit on output");
    }
    if ((change->before && !run_check_bytes_kept(comparer->before, err)) ||
        (change->after && !run_check_bytes_kept(comparer->after, err)) ||
        !read_side(comparer, change->before, change, &before, err) ||
        !read_side(comparer, change->after, change, &after, err)) {
        return false;
    }
    line_diff(buffer_text(&before), buffer_text(&after), &patch);
    if (patch.size > 0) {
        keep_patch(comparer, &patch, change);
    } else if (texts_have(&change->aspects, "content")) {
        LIST_ADD(comparer->pool, &change->notes,
                 "the bytes differ only in what masking, decoding or unpacking hides");
    }
    return true;
}

static struct texts aspects_of(struct pool *pool, const struct artifact *before,
                               const struct artifact *after)
{
    struct texts aspects = {0};
    if (!before || !after || before->kind != after->kind) {
        LIST_ADD(pool, &aspects, !before ? "added" : !after ? "removed" : "kind");
        return aspects;
    }
    const struct {
        const char *name;
        bool differs;
    } table[] = {
        /* Nothing is left to show that purged bytes were the same. */
        {"content",
         before->purged || after->purged || !digest_equal(&before->sha256, &after->sha256)},
        {"mode", before->executable != after->executable},
        {"target", !text_equal(before->target, after->target)},
    };
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        if (table[i].differs) {
            LIST_ADD(pool, &aspects, table[i].name);
        }
    }
    return aspects;
}

static bool compare(struct comparer *comparer, const char *path, const struct artifact *before,
                    const struct artifact *after, struct error *err)
{
    struct change change = {path, before, after, aspects_of(comparer->pool, before, after)};
    if (change.aspects.count == 0) {
        comparer->result.unchanged++;
        return true;
    }
    bool has_other_bytes = !text_is_one_of(change.aspects.items[0], "mode target");
    if (has_other_bytes && !compare_lines(comparer, &change, err)) {
        if (err->code == ERROR_CANCELLED) {
            return false;
        }
        LIST_ADD(comparer->pool, &change.notes, text_escape(comparer->pool, err->message));
    }
    LIST_ADD(comparer->pool, &comparer->result.changes, change);
    return true;
}

static struct texts paths_of_both(struct pool *pool, const struct run *before,
                                  const struct run *after)
{
    struct texts paths = {0};
    LIST_EACH(artifact, &before->artifacts) {
        LIST_ADD(pool, &paths, artifact->path);
    }
    LIST_EACH(artifact, &after->artifacts) {
        if (!artifacts_find(&before->artifacts, artifact->path)) {
            LIST_ADD(pool, &paths, artifact->path);
        }
    }
    texts_sort(&paths);
    return paths;
}

bool gate_diff(const struct gate *gate, const struct run *before, const struct run *after,
               int64_t limit, struct comparison *out, struct error *err)
{
    AUTO_READER_CLIENT client = {0};
    struct comparer comparer = {
        gate->pool, &client, before,
        after,      limit,   {before->request.attempt_id, after->request.attempt_id}};
    if (!reading_begin(gate, after, &client, err)) {
        return false;
    }
    struct texts paths = paths_of_both(gate->pool, before, after);
    LIST_EACH(path, &paths) {
        if (!compare(&comparer, *path, artifacts_find(&before->artifacts, *path),
                     artifacts_find(&after->artifacts, *path), err)) {
            return false;
        }
    }
    *out = comparer.result;
    return true;
}
