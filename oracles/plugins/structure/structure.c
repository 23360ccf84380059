/*
 * The structure oracle: a file decodes whole, records no error, and has the expected size and
 * names. Unlike the other shipped oracles, it links the verifiers' decoders.
 */
#include "reading.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MOST_NAMED = 5,
    MOST_DESCRIBED = 10 /* files of one call, since its evidence is bounded */
};

static const holdgate_option options[] = {
    {"width", 0, "a picture's width in pixels: a number, or min and max"},
    {"height", 0, "its height"},
    {"pages", 0, "how many pages a PDF has"},
    {"rows", 0, "how many rows a Parquet table has, or a sheet below its header"},
    {"columns", 0, "columns that it must have"},
    {"sheets", 0, "sheets that a workbook must have; columns and rows are those of the first"},
    {"tensors", 0, "tensors that a safetensors model must have"},
    {"assets", 0, "true: the scripts, styles and pictures that a web page loads are artifacts too"},
    {"allow_errors", 0, "true: a workbook or notebook may hold errors, and cells that did not run"},
    {0},
};

static const char *const counts[] = {"width", "height", "pages", "rows"};
static const char *const lists[] = {"columns", "sheets", "tensors"};

static bool read_range(const holdgate_call *call, const char *key, struct count_range *out)
{
    const holdgate_value *value = holdgate_get(call->config, key);
    *out = (struct count_range){0, UINT64_MAX};
    if (value && value->kind == HOLDGATE_MAP) {
        return config_has_only(call, value, "min, max") &&
               config_range(call, value, "min", "max", out);
    }
    return config_range(call, call->config, key, key, out);
}

static bool is_on(const holdgate_call *call, const char *key)
{
    bool flag = false;
    return config_flag(call, call->config, key, &flag) && flag;
}

/* NULL if the policy expects nothing of it, or after a finding. */
static const json_t *expected_fact(const struct reading *reading, const char *key)
{
    const json_t *fact = json_object_get(reading->facts, key);
    bool is_expected = holdgate_get(reading->call->config, key);
    if (is_expected && !fact) {
        holdgate_report(reading->call, HOLDGATE_UNKNOWN, key, reading->file, 0,
                        "`%s` cannot be told of this %s", key,
                        json_string_value(json_object_get(reading->facts, "kind")));
    }
    return is_expected ? fact : NULL;
}

static void check_count(const struct reading *reading, const char *key)
{
    const json_t *fact = expected_fact(reading, key);
    uint64_t count = (uint64_t)json_integer_value(fact);
    struct count_range range;
    if (fact && read_range(reading->call, key, &range) &&
        (count < range.min || count > range.max)) {
        holdgate_report(reading->call, HOLDGATE_FAIL, key, reading->file, 0,
                        "`%s` is %llu, and must be %s %llu", key, (unsigned long long)count,
                        range.min == range.max ? "exactly"
                        : count < range.min    ? "at least"
                                               : "at most",
                        (unsigned long long)(count < range.min ? range.min : range.max));
    }
}

static void check_list(const struct reading *reading, const char *key)
{
    const json_t *fact = expected_fact(reading, key);
    const holdgate_value *expected = holdgate_get(reading->call->config, key);
    struct texts names = {0};
    for (size_t i = 0; i < json_array_size(fact); i++) {
        LIST_ADD(reading->pool, &names, json_string_value(json_array_get(fact, i)));
    }
    for (size_t i = 0; fact && i < holdgate_count(expected); i++) {
        const char *name = holdgate_item(expected, i)->text;
        if (!texts_have(&names, name)) {
            holdgate_report(reading->call, HOLDGATE_FAIL, key, reading->file, 0,
                            "\"%s\" is not among its %s: %s", name, key,
                            texts_join_some(reading->pool, &names, 20));
        }
    }
}

static void report_some(const struct reading *reading, const struct texts *faults, bool blocks,
                        const char *rule, const char *start)
{
    if (faults->count > 0) {
        holdgate_report(reading->call, blocks ? HOLDGATE_FAIL : HOLDGATE_NOTE, rule, reading->file,
                        0, "%s%s", start, texts_join_some(reading->pool, faults, MOST_NAMED));
    }
}

static void judge(const struct reading *reading)
{
    const holdgate_call *call = reading->call;
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        check_count(reading, counts[i]);
    }
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        check_list(reading, lists[i]);
    }
    report_some(reading, &reading->errors, !is_on(call, "allow_errors"), "errors", "");
    report_some(reading, &reading->missing_assets, is_on(call, "assets"), "assets",
                "it loads what is not among the artifacts: ");
}

static void record_facts(const struct reading *reading, struct texts *gaps, struct pool *pool)
{
    const holdgate_call *call = reading->call;
    const char *key = NULL;
    const json_t *fact = NULL;
    json_object_foreach(reading->facts, key, fact) {
        OWNED char *text = json_is_string(fact) ? copy_text(json_string_value(fact))
                                                : json_dumps(fact, JSON_ENCODE_ANY);
        if (text_equal(key, "not_covered")) {
            texts_add_once(pool, gaps, pool_text(pool, text));
        } else if (call->subjects->count <= MOST_DESCRIBED) {
            call_note(call, reading->file, key, "%s", text);
        }
    }
}

static void check_file(const holdgate_call *call, const holdgate_file *file, int spool_fd,
                       struct texts *gaps, struct pool *call_pool)
{
    static const struct archive_limits limits = {.max_entries = 1000000,
                                                 .max_expanded = INT64_MAX,
                                                 .max_ratio = 200,
                                                 .ratio_floor = 16 * GIB};
    AUTO_POOL pool = {0};
    AUTO_JSON *facts = json_object();
    CLEANUP(close_descriptor) int fd = call_open(call, file);
    struct spool spool = {spool_fd};
    struct budget budget = {&limits, (int64_t)file->size};
    struct reading reading = {call, file, &pool, {&spool, &budget}, .facts = facts};
    if (fd < 0) {
        return;
    }
    read_bytes(&reading, (struct source){fd, 0, (int64_t)file->size}, file->name);
    if (!reading.is_unread) {
        judge(&reading);
        record_facts(&reading, gaps, call_pool);
    }
}

/* Each fault is a finding, and a finding outranks the PASS returned here. */
static holdgate_verdict check(const holdgate_call *call)
{
    char name[] = "spool-XXXXXX";
    CLEANUP(close_descriptor) int spool_fd = mkostemp(name, O_CLOEXEC);
    if (spool_fd < 0 || unlink(name) != 0) {
        return holdgate_unknown(call, NULL, 0, "it cannot write to its scratch folder");
    }
    AUTO_POOL pool = {0};
    struct texts gaps = {0};
    for (size_t i = 0; i < call->subjects->count; i++) {
        check_file(call, call->subjects->items[i], spool_fd, &gaps, &pool);
    }
    if (gaps.count > 0) {
        call->add_evidence(call, "not_covered", texts_join(&pool, &gaps, "; "));
    }
    return HOLDGATE_PASS;
}

static holdgate_verdict validate(const holdgate_call *call)
{
    bool flag = false;
    bool ok = config_flag(call, call->config, "assets", &flag) &&
              config_flag(call, call->config, "allow_errors", &flag);
    for (size_t i = 0; ok && i < COUNT_OF(counts); i++) {
        ok = read_range(call, counts[i], &(struct count_range){0});
    }
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        const holdgate_value *names = holdgate_get(call->config, lists[i]);
        for (size_t j = 0; ok && j < holdgate_count(names); j++) {
            ok = holdgate_item(names, j)->text ||
                 config_refuse(call, "%s must be a list of names, not %s", lists[i], names->json);
        }
    }
    return ok ? HOLDGATE_PASS : HOLDGATE_FAIL;
}

HOLDGATE_ORACLE = {
    HOLDGATE_ORACLE_HEAD,
    "structure",
    HOLDGATE_VERSION,
    "A picture, document, table, model, notebook or site is whole",
    check,
    options,
    validate,
};
