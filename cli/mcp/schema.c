#include "cli/mcp/schema.h"

#include "base/text/text.h"

#include <string.h>

// clang-format off
/* An argument means the same in every tool that has it. */
static const struct pair meanings[] = {
    {"command", "The program and its arguments, with no shell: [\"python3\", \"/in/job.py\"]. Leave it out if the policy fixes it."},
    {"policy", "A name from list_policies; \"default\" if left out."},
    {"files", "Text files, as relative path: content."},
    {"binary_files", "Other files, as relative path: base64."},
    {"stdin", "The job's standard input."},
    {"from", "Folder name: run_id. That run must be releasable, and its files appear under /in/NAME."},
    {"parameters", "Values for the policy's parameters."},
    {"purpose", "What it is for, for the record and for reviewers."},
    {"idempotency_key", "A repeated call with this key gives the first one's run."},
    {"run_id", "As run_job or submit_files gave it."},
    {"wait_seconds", "Wait up to this long for the run to end, and for any approver or reviewer."},
    {"stream", "Which log; stdout if left out."},
    {"path", "As the run's files list it."},
    {"offset", "The byte to start at: 0, or the last reply's next_offset."},
};

static const struct {
    const char *type;
    const char *of_texts; /* the keyword that describes its members, if they are texts */
    const char *in_words;
} kinds[] = {
    [FIELD_TEXT] = {"string", NULL, "a string"},
    [FIELD_INTEGER] = {"integer", NULL, "a whole number from 0"},
    [FIELD_OPTIONAL] = {"integer"},
    [FIELD_TIME] = {"string"},
    [FIELD_BOOL] = {"boolean"},
    [FIELD_DIGEST] = {"string"},
    [FIELD_TEXTS] = {"array", "items", "a list of strings"},
    [FIELD_PAIRS] = {"object", "additionalProperties", "an object whose values are strings"},
    [FIELD_ENUM] = {"string", NULL, "one of the words that its schema lists"},
    [FIELD_STRUCT] = {"object"},
    [FIELD_LIST] = {"array"},
};
// clang-format on

static json_t *schema_of_field(const struct field *field, bool is_input)
{
    if (field->type == FIELD_STRUCT) {
        return schema_of(field->nested, "", is_input);
    }
    const struct pairs known = {(struct pair *)meanings, COUNT_OF(meanings)};
    json_t *schema = json_pack("{s:s, s:s*, s:o*}", "type", kinds[field->type].type, "description",
                               is_input ? pairs_get(&known, field->key) : NULL, "items",
                               field->nested ? schema_of(field->nested, "", is_input) : NULL);
    if (kinds[field->type].of_texts) {
        json_object_set_new(schema, kinds[field->type].of_texts,
                            json_pack("{s:s}", "type", "string"));
    }
    if (field->names) {
        struct texts names = {(const char **)field->names};
        while (field->names[names.count]) {
            names.count++;
        }
        json_object_set_new(schema, "enum", json_from_texts(&names));
    }
    return schema;
}

json_t *schema_of(const struct codec *codec, const char *required, bool is_input)
{
    json_t *properties = json_object();
    AUTO_JSON *needed = json_array();
    for (const struct field *each = codec->fields; each < codec->fields + codec->field_count;
         each++) {
        json_object_set_new(properties, each->key, schema_of_field(each, is_input));
        if (text_is_one_of(each->key, required)) {
            json_array_append_new(needed, json_string(each->key));
        }
    }
    return json_pack("{s:s, s:o, s:O*, s:o*}", "type", "object", "properties", properties,
                     "required", json_array_size(needed) > 0 ? needed : NULL,
                     "additionalProperties", is_input ? json_false() : NULL);
}

/* A C string would end there, and the job would get less than was sent. */
static bool holds_nul(json_t *json)
{
    bool holds = json_is_string(json) && strlen(json_string_value(json)) < json_string_length(json);
    for (size_t i = 0; i < json_array_size(json); i++) {
        holds |= holds_nul(json_array_get(json, i));
    }
    for (void *at = json_object_iter(json); at; at = json_object_iter_next(json, at)) {
        holds |= holds_nul(json_object_iter_value(at));
    }
    return holds;
}

static bool check_field(const struct codec *codec, const struct field *field, const char *required,
                        json_t *json, struct error *err)
{
    AUTO_POOL pool = {0};
    const struct codec alone = {codec->struct_size, field, 1};
    json_t *value = json_object_get(json, field->key);
    if (!value || json_is_null(value)) {
        return !text_is_one_of(field->key, required) ||
               error_set(err, ERROR_USAGE, "the argument \"%s\" is missing", field->key);
    }
    if (holds_nul(value)) {
        error_record(err, ERROR_USAGE, "the argument \"%s\" holds a NUL character", field->key);
        return error_advise(err, "send such bytes in binary_files");
    }
    return (codec_decode(&pool, &alone, json, pool_array(&pool, 1, codec->struct_size), err) &&
            json_integer_value(value) >= 0) ||
           error_set(err, ERROR_USAGE, "the argument \"%s\" must be %s", field->key,
                     kinds[field->type].in_words);
}

bool schema_decode(struct pool *pool, const struct codec *codec, const char *required, json_t *json,
                   void *out, struct error *err)
{
    struct texts known = {0};
    if (!json_is_object(json)) {
        return error_set(err, ERROR_USAGE, "the arguments must be an object");
    }
    for (size_t i = 0; i < codec->field_count; i++) {
        LIST_ADD(pool, &known, codec->fields[i].key);
    }
    for (void *at = json_object_iter(json); at; at = json_object_iter_next(json, at)) {
        if (!texts_have(&known, json_object_iter_key(at))) {
            error_record(err, ERROR_USAGE, "there is no argument \"%.100s\"",
                         json_object_iter_key(at));
            return error_advise(err, "this tool takes %s",
                                known.count > 0 ? texts_join(pool, &known, ", ") : "none");
        }
    }
    for (size_t i = 0; i < codec->field_count; i++) {
        if (!check_field(codec, &codec->fields[i], required, json, err)) {
            return false;
        }
    }
    return codec_decode(pool, codec, json, out, err);
}

static json_t *pruned(json_t *json)
{
    const char *key = NULL;
    json_t *value = NULL;
    void *next = NULL;
    for (size_t i = 0; i < json_array_size(json); i++) {
        pruned(json_array_get(json, i));
    }
    json_object_foreach_safe(json, next, key, value) {
        if (json_is_null(pruned(value)) || (json_is_array(value) && json_array_size(value) == 0)) {
            json_object_del(json, key);
        }
    }
    return json;
}

json_t *schema_encode(const struct codec *codec, const void *value)
{
    return pruned(codec_encode(codec, value));
}
