#include "verifiers/compare/change.h"

#include "base/text/text.h"
#include "verifiers/compare/pairing.h"

#include <string.h>

static const char *const highlight_kind_names[] = {
    "finding", "install_script", "executable", "dependency", "not_compared", NULL,
};

static const struct field highlight_fields[] = {
    ENUM_FIELD(struct highlight, kind, highlight_kind_names),
    FIELD(struct highlight, path),
    FIELD(struct highlight, text),
    OPTIONAL_FIELD(struct highlight, line),
};
const struct codec highlight_codec = CODEC(struct highlight, highlight_fields);

static const struct field change_fields[] = {
    FIELD(struct change, path),
    FIELD(struct change, aspects),
    STRUCT_FIELD(struct change, before, artifact_codec),
    STRUCT_FIELD(struct change, after, artifact_codec),
    FIELD(struct change, patch),
    FIELD(struct change, notes),
    FIELD(struct change, lines_added),
    FIELD(struct change, lines_removed),
    FIELD(struct change, cut),
    FIELD(struct change, archive),
    FIELD(struct change, members_unchanged),
};
const struct codec change_codec = CODEC(struct change, change_fields);

struct change change_between(struct pool *pool, const struct artifact *before,
                             const struct artifact *after)
{
    bool has_both = before->path && after->path;
    bool is_alike = has_both && before->kind == after->kind;
    /* Nothing is left to show that purged bytes were the same. */
    bool has_same_bytes =
        !before->purged && !after->purged && digest_equal(&before->sha256, &after->sha256);
    const struct {
        const char *name;
        bool holds;
    } aspects[] = {
        {"added", !before->path},
        {"removed", !after->path},
        {"kind", has_both && !is_alike},
        {"content", is_alike && !has_same_bytes},
        {"mode", is_alike && before->executable != after->executable},
        {"target", is_alike && !text_equal(before->target, after->target)},
    };
    struct change change = {after->path ? after->path : before->path, *before, *after};
    for (size_t i = 0; i < COUNT_OF(aspects); i++) {
        if (aspects[i].holds) {
            LIST_ADD(pool, &change.aspects, aspects[i].name);
        }
    }
    return change;
}

bool change_has(const struct change *change, const char *aspect)
{
    return texts_have(&change->aspects, aspect);
}

bool change_needs_reading(const struct change *change)
{
    if (change->aspects.count == 0 || change_has(change, "unknown")) {
        return false;
    }
    return text_is_one_of(change->aspects.items[0], "added removed kind content") ||
           name_is_compressed(change->before.path) != name_is_compressed(change->after.path);
}

bool change_makes_executable(const struct change *change)
{
    return change->after.executable && !change->before.executable;
}

size_t patch_span(const char *patch, int64_t limit)
{
    const char *last = memrchr(patch, '\n', strnlen(patch, (size_t)MAX(limit, 0)));
    return last && last != strchr(patch, '\n') ? (size_t)(last - patch) + 1 : 0;
}

void highlights_add(struct pool *pool, struct highlights *highlights, enum highlight_kind kind,
                    const char *path, const char *text)
{
    LIST_ADD(pool, highlights, (struct highlight){kind, path, text, NOT_OBSERVED});
}
