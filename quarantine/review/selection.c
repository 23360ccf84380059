#include "quarantine/review/selection.h"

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

/* A slip in a rule's name or in the store's path must not read as "nothing is flagged". */
static bool check_can_match(const struct gate *gate, const char *rule, struct error *err)
{
    struct run_page newest;
    if (rule && !rule_find(rule) && names_find(family_names, rule) < 0 &&
        !text_starts_with(rule, pool_format(gate->pool, "%s.", family_names[FAMILY_ORACLE]))) {
        error_record(err, ERROR_USAGE, "there is no rule or family \"%s\"", rule);
        return error_advise(err, "`holdgate explain` lists them");
    }
    return gate_list(gate, gate->pool, &(struct run_filter){.limit = 1}, &newest, err) &&
           (newest.count > 0 || error_set(err, ERROR_NOT_FOUND, "there are no runs at all in %s",
                                          gate->store->location));
}

static bool consider(const struct gate *gate, const struct selection *selection, const char *name,
                     struct texts *out, struct error *err)
{
    AUTO_POOL pool = {0};
    struct run run;
    if (!gate_load(gate, &pool, name, &run, err)) {
        return false;
    }
    const char *state = selection->filter.state;
    if ((!state || text_equal(state, state_names[run_state(&run)])) &&
        (!selection->rule || find_blocker(&pool, &run, selection->rule, true))) {
        LIST_ADD(gate->pool, out, pool_text(gate->pool, run.request.attempt_id));
    }
    return true;
}

bool gate_select(const struct gate *gate, const struct selection *selection, struct texts *out,
                 struct error *err)
{
    struct run_filter filter = selection->filter;
    struct run_page all = {0};
    filter.limit = INT32_MAX;
    filter.before = NULL;
    *out = (struct texts){0};
    bool ok = choose_word("state", filter.state, state_names, &(int){0}, err) &&
              check_can_match(gate, selection->rule, err) &&
              (selection->names.count > 0 || gate_list(gate, gate->pool, &filter, &all, err));
    for (size_t i = all.count; ok && i > 0; i--) {
        ok = consider(gate, selection, all.items[i - 1].attempt_id, out, err);
    }
    LIST_EACH(name, &selection->names) {
        ok = ok && consider(gate, selection, *name, out, err);
    }
    return ok;
}
