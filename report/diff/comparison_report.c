/* A comparison as JSON, and back. */
#include "report/diff/comparison.h"

#include "report/json.h"

static const struct field fields[] = {
    FIELD(struct comparison, before),
    FIELD(struct comparison, after),
    LIST_FIELD(struct comparison, highlights, highlight_codec),
    FIELD(struct comparison, unchanged),
    {"cut", offsetof(struct comparison, is_cut), FIELD_BOOL},
};
static const struct codec summary_codec = CODEC(struct comparison, fields);

static json_t *report_change(const struct change *change)
{
    json_t *json = codec_encode(&change_codec, change);
    if (!change->before.path || !change->after.path) {
        json_object_set_new(json, change->before.path ? "after" : "before", json_null());
    }
    return json;
}

json_t *report_comparison(const struct comparison *comparison)
{
    json_t *report = must_have(json_pack("{s:i}", "format", REPORT_FORMAT));
    json_t *changes = must_have(json_array());
    LIST_EACH(artifact, &comparison->changes) {
        json_t *change = report_change(artifact->change);
        json_t *members = must_have(json_array());
        LIST_EACH(member, &artifact->members) {
            json_array_append_new(members, report_change(*member));
        }
        json_object_set_new(change, "members", members);
        json_array_append_new(changes, change);
    }
    json_object_update_new(report, codec_encode(&summary_codec, comparison));
    json_object_set_new(report, "changes", changes);
    return report;
}

static bool read_change(struct pool *pool, const json_t *json, struct change **out,
                        struct error *err)
{
    *out = POOL_NEW(pool, struct change);
    return codec_decode(pool, &change_codec, json, *out, err) &&
           ((*out)->path || error_set(err, ERROR_SYSTEM, "a change has no path"));
}

static bool read_artifact(struct pool *pool, const json_t *json, struct artifact_change *out,
                          struct error *err)
{
    const json_t *members = json_object_get(json, "members");
    bool ok = read_change(pool, json, &out->change, err);
    for (size_t i = 0; ok && i < json_array_size(members); i++) {
        LIST_ADD(pool, &out->members, NULL);
        ok = read_change(pool, json_array_get(members, i), LIST_LAST(&out->members), err);
    }
    return ok;
}

bool comparison_from_report(struct pool *pool, const json_t *report, struct comparison *out,
                            struct error *err)
{
    const json_t *changes = json_object_get(report, "changes");
    bool ok = codec_decode(pool, &summary_codec, report, out, err) &&
              ((out->before && out->after && json_is_array(changes)) ||
               error_set(err, ERROR_SYSTEM, "this is no comparison"));
    for (size_t i = 0; ok && i < json_array_size(changes); i++) {
        LIST_ADD(pool, &out->changes, (struct artifact_change){0});
        ok = read_artifact(pool, json_array_get(changes, i), LIST_LAST(&out->changes), err);
    }
    return ok;
}
