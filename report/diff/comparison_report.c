/* A comparison as JSON, and back. */
#include "report/diff/comparison.h"

#include "report/json.h"

static json_t *report_side(const struct artifact *artifact)
{
    return artifact ? codec_encode(&artifact_codec, artifact) : json_null();
}

json_t *report_comparison(const struct comparison *comparison)
{
    json_t *changes = must_have(json_array());
    LIST_EACH(change, &comparison->changes) {
        json_array_append_new(
            changes,
            json_pack("{s:o, s:o, s:o, s:o, s:o, s:o}", "path", json_from_text(change->path),
                      "aspects", json_from_texts(&change->aspects), "before",
                      report_side(change->before), "after", report_side(change->after), "patch",
                      json_from_text(change->patch), "notes", json_from_texts(&change->notes)));
    }
    return must_have(json_pack("{s:i, s:s, s:s, s:o, s:I, s:b}", "format", REPORT_FORMAT, "before",
                               comparison->before, "after", comparison->after, "changes", changes,
                               "unchanged", (json_int_t)comparison->unchanged, "cut",
                               comparison->is_cut));
}

static bool read_side(struct pool *pool, const json_t *json, const struct artifact **out,
                      struct error *err)
{
    struct artifact *artifact = json_is_object(json) ? POOL_NEW(pool, struct artifact) : NULL;
    *out = artifact;
    return !artifact || codec_decode(pool, &artifact_codec, json, artifact, err);
}

static bool read_change(struct pool *pool, const json_t *json, struct change *out,
                        struct error *err)
{
    static const struct field fields[] = {FIELD(struct change, path), FIELD(struct change, aspects),
                                          FIELD(struct change, patch), FIELD(struct change, notes)};
    return codec_decode(pool, &(struct codec)CODEC(struct change, fields), json, out, err) &&
           (out->path || error_set(err, ERROR_SYSTEM, "a change has no path")) &&
           read_side(pool, json_object_get(json, "before"), &out->before, err) &&
           read_side(pool, json_object_get(json, "after"), &out->after, err);
}

bool comparison_from_report(struct pool *pool, const json_t *report, struct comparison *out,
                            struct error *err)
{
    static const struct field fields[] = {
        FIELD(struct comparison, before),
        FIELD(struct comparison, after),
        FIELD(struct comparison, unchanged),
        {"cut", offsetof(struct comparison, is_cut), FIELD_BOOL},
    };
    const json_t *changes = json_object_get(report, "changes");
    bool ok =
        codec_decode(pool, &(struct codec)CODEC(struct comparison, fields), report, out, err) &&
        ((out->before && out->after && json_is_array(changes)) ||
         error_set(err, ERROR_SYSTEM, "this is no comparison"));
    for (size_t i = 0; ok && i < json_array_size(changes); i++) {
        LIST_ADD(pool, &out->changes, (struct change){0});
        ok = read_change(pool, json_array_get(changes, i), LIST_LAST(&out->changes), err);
    }
    return ok;
}
