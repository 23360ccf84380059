#include "report/attest/subjects.h"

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

json_t *descriptors_encode(const struct artifacts *artifacts)
{
    json_t *descriptors = json_array();
    LIST_EACH(artifact, artifacts) {
        if (!artifact->purged) {
            json_array_append_new(descriptors, encode_descriptor(artifact));
        }
    }
    return descriptors;
}

json_t *subjects_encode(const struct artifacts *artifacts)
{
    json_t *subjects = descriptors_encode(artifacts);
    if (json_array_size(subjects) == 0) {
        json_array_append_new(subjects, encode_descriptor(&empty_root));
    }
    return subjects;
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
    for (size_t i = 0; i < json_array_size(subjects); i++) {
        struct artifact artifact;
        if (!decode_subject(pool, json_array_get(subjects, i), &artifact, err)) {
            return error_set(err, ERROR_INPUT, "subject %zu is not one of Holdgate's", i + 1);
        }
        if (!text_equal(artifact.path, empty_root.path)) {
            LIST_ADD(pool, out, artifact);
        }
    }
    artifacts_sort(out);
    return json_array_size(subjects) > 0 ||
           error_set(err, ERROR_INPUT, "the statement has no subjects");
}
