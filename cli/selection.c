#include "cli/selection.h"

#include "base/text/text.h"
#include "quarantine/review/summary.h"

#include <string.h>

/* The first finding that blocks the run and is, or is not, of that rule or family. */
static const struct finding *find_blocker(struct pool *pool, const struct run *run,
                                          const char *rule, bool is_of_rule)
{
    struct findings findings = summarise(pool, run).findings;
    LIST_EACH(finding, &findings) {
        bool matches =
            text_starts_with(finding->rule, rule) && strchr(".", finding->rule[strlen(rule)]);
        if (verdict_blocks(finding->verdict) && matches == is_of_rule) {
            return finding;
        }
    }
    return NULL;
}

bool run_check_sole_blocker(struct pool *pool, const struct run *run, const char *rule,
                            struct error *err)
{
    const struct finding *other = find_blocker(pool, run, rule, false);
    return !other || error_set(err, ERROR_USAGE, "it is also held by %s, so review it on its own",
                               other->rule);
}

static bool list_with(const struct invocation *call, struct run_filter filter, struct run_page *out,
                      struct error *err)
{
    struct invocation lister = *call;
    lister.arguments.filter = filter;
    return call->operations->list(&lister, out, err);
}

/* A slip in a rule's name or in the store's path must not read as "nothing is flagged". */
static bool check_can_match(const struct invocation *call, struct error *err)
{
    const char *rule = call->arguments.rule;
    const char *server = call->operations->address(call);
    struct run_page newest;
    if (rule && !rule_find(rule) && names_find(family_names, rule) < 0 &&
        !text_starts_with(rule, pool_format(call->pool, "%s.", family_names[FAMILY_ORACLE]))) {
        error_record(err, ERROR_USAGE, "there is no rule or family \"%s\"", rule);
        return error_advise(err, "`holdgate explain` lists them");
    }
    return list_with(call, (struct run_filter){.limit = 1}, &newest, err) &&
           (newest.count > 0 || error_set(err, ERROR_NOT_FOUND, "there are no runs at all in %s",
                                          server ? server : call->gate.store->name));
}

static bool is_on_page(const struct run_page *page, const struct run *run)
{
    LIST_EACH(row, page) {
        if (text_equal(row->run_id, run->request.run_id)) {
            return true;
        }
    }
    return false;
}

/* `picked`, if there is one, is what the filter leaves of all runs. */
static bool consider(const struct invocation *call, const struct run_page *picked, const char *name,
                     struct chosen_runs *out, struct error *err)
{
    AUTO_POOL pool = {0};
    struct invocation one = *call;
    struct run run;
    one.pool = one.gate.pool = &pool;
    if (!call->operations->load(&one, name, &run, err)) {
        return false;
    }
    const char *rule = call->arguments.rule;
    if ((!picked || is_on_page(picked, &run)) && (!rule || find_blocker(&pool, &run, rule, true))) {
        LIST_ADD(call->pool, out,
                 (struct chosen_run){pool_text(call->pool, run.request.attempt_id),
                                     run_version_number(&run)});
    }
    return true;
}

bool select_runs(const struct invocation *call, const struct texts *names, struct chosen_runs *out,
                 struct error *err)
{
    struct run_filter filter = call->arguments.filter;
    struct run_page picked = {0};
    bool is_filtered = names->count == 0 || filter.state || filter.was_released ||
                       filter.contains || filter.is_deferred;
    filter.limit = INT32_MAX;
    *out = (struct chosen_runs){0};
    bool ok = check_can_match(call, err) && (!is_filtered || list_with(call, filter, &picked, err));
    for (size_t i = picked.count; ok && names->count == 0 && i > 0; i--) {
        ok = consider(call, NULL, picked.items[i - 1].attempt_id, out, err);
    }
    LIST_EACH(name, names) {
        ok = ok && consider(call, is_filtered ? &picked : NULL, *name, out, err);
    }
    return ok;
}
