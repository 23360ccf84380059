#include "report/attest/subjects.h"

#include "base/data/deferred.h"
#include "base/text/text.h"

#include <string.h>

static const struct artifact empty_root = {.path = ".", .kind = ARTIFACT_FOLDER};

static const char *const digest_names[] = {
    [ARTIFACT_FILE] = "sha256",
    [ARTIFACT_LINK] = "holdgateLink",
    [ARTIFACT_FOLDER] = "holdgateFolder",
};

/* What a name and a digest cannot say: the kind, the mode, a link's target, a name's true bytes. */
static json_t *encode_annotations(const struct artifact *artifact)
{
    json_t *annotations = codec_encode(&artifact_codec, artifact);
    json_object_del(annotations, "sha256");
    json_object_del(annotations, "modified_at");
    json_object_del(annotations, "purged");
    return annotations;
}

static json_t *encode_descriptor(const struct artifact *artifact)
{
    const char *target = artifact->target ? artifact->target : "";
    struct digest digest =
        artifact->kind == ARTIFACT_FILE ? artifact->sha256 : digest_of(target, strlen(target));
    return must_have(json_pack("{s:o, s:{s:s}, s:o}", "name", json_from_text(artifact->path),
                               "digest", digest_names[artifact->kind], digest.hex, "annotations",
                               encode_annotations(artifact)));
}

static json_t *next_descriptor(const struct json_source *source, size_t *at)
{
    size_t index = (*at)++;
    if (source->held && *at == source->size) {
        return json_incref(source->held);
    }
    const struct artifact *artifact = (const struct artifact *)source->data + index;
    return artifact->purged ? NULL : encode_descriptor(artifact);
}

json_t *descriptors_encode(const struct artifacts *artifacts, json_t *last)
{
    return json_defer((struct json_source){next_descriptor, artifacts->items,
                                           artifacts->count + (last != NULL), .held = last});
}

json_t *subjects_encode(const struct artifacts *artifacts)
{
    bool has_any = false;
    LIST_EACH(artifact, artifacts) {
        has_any = has_any || !artifact->purged;
    }
    return descriptors_encode(artifacts, has_any ? NULL : encode_descriptor(&empty_root));
}

static bool decode_subject(struct pool *pool, const json_t *subject, struct artifact *out,
                           struct error *err)
{
    const char *sha256 =
        json_string_value(json_object_get(json_object_get(subject, "digest"), "sha256"));
    return codec_decode(pool, &artifact_codec, json_object_get(subject, "annotations"), out, err) &&
           out->path &&
           (out->kind != ARTIFACT_FILE || (sha256 && digest_parse(sha256, &out->sha256)));
}

bool subjects_decode(struct pool *pool, const json_t *subjects, struct artifacts *out,
                     struct error *err)
{
    *out = (struct artifacts){0};
    AUTO_WALK walk = json_walk_items(subjects);
    size_t count = 0;
    for (; json_walk_next(&walk); count++) {
        struct artifact artifact;
        if (!decode_subject(pool, walk.item, &artifact, err)) {
            return error_set(err, ERROR_INPUT, "subject %zu is not one of Holdgate's", count + 1);
        }
        if (!text_equal(artifact.path, empty_root.path)) {
            LIST_ADD(pool, out, artifact);
        }
    }
    artifacts_sort(out);
    return (count > 0 && walk.at != SOURCE_BROKEN) ||
           error_set(err, ERROR_INPUT, "the statement has no list of subjects");
}
