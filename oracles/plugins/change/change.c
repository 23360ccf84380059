/* The change oracle: the artifacts are an ordinary next version of the last release. */
#include "base/text/units.h"
#include "files.h"
#include "support/config.h"
#include "tables.h"
#include "verifiers/formats/watchdog.h"

#include <locale.h>
#include <signal.h>

static const holdgate_option options[] = {
    {"size", 0, "how far the unpacked size may move, such as 50% (the default) or 2MB"},
    {"rows", 0, "how far a table's number of rows may move, such as 25% (the default) or 100"},
    {"totals", 0, "how far the sum of each column of numbers may move; or a map of some columns"},
    {0},
};

static bool read_bound(const holdgate_call *call, const holdgate_value *value, struct bound *out)
{
    return !value || bound_parse(value->text, out) ||
           config_refuse(call, "%s must be a percentage or a number from 0, not %s", value->key,
                         value->json);
}

static bool read_size(const holdgate_call *call, const holdgate_value *value, struct bound *out)
{
    int64_t bytes = 0;
    if (value && value->text && size_parse(value->text, &bytes)) {
        *out = (struct bound){value->text, whole(bytes)};
        return true;
    }
    return read_bound(call, value, out);
}

static bool read_bounds(const holdgate_call *call, struct bounds *out)
{
    const holdgate_value *totals = holdgate_get(call->config, "totals");
    *out = (struct bounds){{"50%", whole(50), true}, {"25%", whole(25), true}, totals};
    bool is_map = totals && totals->kind == HOLDGATE_MAP;
    bool ok = read_size(call, holdgate_get(call->config, "size"), &out->size) &&
              read_bound(call, holdgate_get(call->config, "rows"), &out->rows);
    for (size_t i = 0; ok && i < (is_map ? totals->count : 1); i++) {
        ok = read_bound(call, is_map ? totals->items[i] : totals, &(struct bound){0});
    }
    return ok;
}

static void compare_tables(const holdgate_call *call, const struct bounds *bounds)
{
    AUTO_POOL pool = {0};
    struct texts totalled = {0};
    for (size_t i = 0; i < call->subjects->count; i++) {
        const holdgate_file *file = call->subjects->items[i];
        if (is_table(file) && file->before) {
            tables_compare(call, &pool, file, bounds, &totalled);
        } else if (is_table(file)) {
            hold(call, "unpaired", file, "the last release has nothing like it");
        }
    }
    for (size_t i = 0; bounds->totals && i < bounds->totals->count; i++) {
        const char *name = bounds->totals->items[i]->key;
        if (!texts_have(&totalled, name)) {
            hold(call, "total", NULL, "no table that was compared has the column %s", name);
        }
    }
}

static bool has_a_pair(const holdgate_files *files)
{
    for (size_t i = 0; i < files->count; i++) {
        if (files->items[i]->before) {
            return true;
        }
    }
    return false;
}

/* Each gain is a finding, and a finding outranks the PASS returned here. */
static holdgate_verdict check(const holdgate_call *call)
{
    struct bounds bounds;
    if (!read_bounds(call, &bounds)) {
        return HOLDGATE_UNKNOWN;
    }
    if (!call->last_release_id[0]) {
        return hold(call, "first_release", NULL,
                    "there is no release to compare with: this policy has none before this run, "
                    "or its last one has expired or been rejected");
    }
    if (!has_a_pair(call->subjects)) {
        return hold(call, "unpaired", NULL, "the last release has nothing like it");
    }
    setlocale(LC_CTYPE, "C.UTF-8"); /* or libarchive gives no names */
    signal(SIGXFSZ, SIG_IGN);       /* so that a full spool is a finding, and no crash */
    watchdog_start();
    compare_tables(call, &bounds);
    files_compare(call, &bounds);
    call->add_evidence(call, "not_covered",
                       bounds.totals
                           ? "what changed in the code or in the data itself"
                           : "what changed in the code or in the data itself, totals too");
    return HOLDGATE_PASS;
}

static holdgate_verdict validate(const holdgate_call *call)
{
    call->want_last_release(call);
    return read_bounds(call, &(struct bounds){0}) ? HOLDGATE_PASS : HOLDGATE_FAIL;
}

HOLDGATE_ORACLE = {
    HOLDGATE_ORACLE_HEAD,
    "change",
    HOLDGATE_VERSION,
    "A package or table is an ordinary next version of the last release",
    check,
    options,
    validate,
};
