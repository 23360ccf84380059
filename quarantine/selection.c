#include "quarantine/selection.h"

#include "base/text/text.h"
#include "quarantine/report/summary.h"

#include <string.h>

static bool is_blocked_by(struct pool *pool, const struct run *run, const char *rule)
{
    struct findings findings = summarise(pool, run).findings;
    LIST_EACH(finding, &findings) {
        if (verdict_blocks(finding->verdict) && text_starts_with(finding->rule, rule) &&
            strchr(".", finding->rule[strlen(rule)])) {
            return true;
        }
    }
    return false;
}

static bool consider(const struct gate *gate, const struct selection *selection, const char *name,
                     struct texts *out, struct error *err)
{
    AUTO_POOL pool = {0};
    struct run run;
    if (!ledger_load(gate->store, &pool, name, &run, err)) {
        return false;
    }
    const char *state = selection->filter.state;
    if ((!state || text_equal(state, state_names[run_state(&run)])) &&
        (!selection->rule || is_blocked_by(&pool, &run, selection->rule))) {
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
    bool ok =
        selection->names.count > 0 || ledger_list(gate->store, gate->pool, &filter, &all, err);
    for (size_t i = all.count; ok && i > 0; i--) {
        ok = consider(gate, selection, all.items[i - 1].attempt_id, out, err);
    }
    LIST_EACH(name, &selection->names) {
        ok = ok && consider(gate, selection, *name, out, err);
    }
    return ok;
}
