#include "store/records/artifact.h"

#include "base/text/path.h"
#include "base/text/text.h"

#include <stdlib.h>
#include <string.h>

const char *const artifact_kind_names[] = {"file", "link", "folder", NULL};

static const struct field artifact_fields[] = {
    FIELD(struct artifact, path),
    ENUM_FIELD(struct artifact, kind, artifact_kind_names),
    FIELD(struct artifact, sha256),
    FIELD(struct artifact, size),
    FIELD(struct artifact, executable),
    FIELD(struct artifact, target),
    TIME_FIELD(struct artifact, modified_at),
    FIELD(struct artifact, purged),
};
const struct codec artifact_codec = CODEC(struct artifact, artifact_fields);

static const struct field intake_notes_fields[] = {
    TIME_FIELD(struct intake_notes, taken_at),
    FIELD(struct intake_notes, ignored),
    FIELD(struct intake_notes, deleted),
    FIELD(struct intake_notes, unscreened),
    LIST_FIELD(struct intake_notes, findings, finding_codec),
};
const struct codec intake_notes_codec = CODEC(struct intake_notes, intake_notes_fields);

static const struct field manifest_fields[] = {
    FIELD(struct release_manifest, run_id),
    LIST_FIELD(struct release_manifest, files, artifact_codec)};
const struct codec release_manifest_codec = CODEC(struct release_manifest, manifest_fields);

bool artifact_has_bytes(const struct artifact *artifact)
{
    return artifact->kind == ARTIFACT_FILE && !artifact->purged;
}

struct digest artifacts_digest(const struct artifacts *artifacts)
{
    struct hasher hasher = {0};
    LIST_EACH(artifact, artifacts) {
        hasher_add_text(&hasher, artifact->path);
        hasher_add_text(&hasher,
                        artifact->executable ? "program" : artifact_kind_names[artifact->kind]);
        hasher_add_text(&hasher, artifact->target ? artifact->target : artifact->sha256.hex);
    }
    return hasher_finish(&hasher);
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(((const struct artifact *)left)->path, ((const struct artifact *)right)->path);
}

void artifacts_sort(struct artifacts *artifacts)
{
    LIST_SORT(artifacts, compare_paths);
}

const struct artifact *artifacts_find(const struct artifacts *artifacts, const char *path)
{
    struct artifact wanted = {.path = path};
    return artifacts->count > 0
               ? bsearch(&wanted, artifacts->items, artifacts->count, sizeof(wanted), compare_paths)
               : NULL;
}

const char *artifact_link_end(struct pool *pool, const struct artifact *link)
{
    const char *rest = link->target;
    while (text_starts_with(rest, "../") || text_starts_with(rest, "./")) {
        rest = strchr(rest, '/') + 1;
    }
    /* After a name, ".." may climb out of another link. */
    return strstr(rest, "/..")
               ? NULL
               : path_normalize(pool, path_join(pool, path_parent(pool, link->path), link->target));
}

const struct artifact *artifacts_resolve(const struct artifacts *artifacts,
                                         const struct artifact *artifact)
{
    enum {
        MOST_HOPS = 40
    }; /* the kernel's own limit */
    AUTO_POOL pool = {0};
    for (int hops = 0; artifact && artifact->kind == ARTIFACT_LINK && hops < MOST_HOPS; hops++) {
        const char *end = artifact_link_end(&pool, artifact);
        bool wants_a_folder =
            text_ends_with(artifact->target, "/") || text_ends_with(artifact->target, "/.");
        artifact = end && !wants_a_folder ? artifacts_find(artifacts, end) : NULL;
    }
    return artifact && artifact->kind == ARTIFACT_FILE ? artifact : NULL;
}
