/* Finding runs on a caller's behalf. */
#include "quarantine/gate.h"

#include "base/text/text.h"
#include "quarantine/review/warnings.h"
#include "quarantine/verify/causes.h"

#include <string.h>

static bool find(const struct gate *gate, struct pool *pool, const char *name, const char **out,
                 struct error *err)
{
    return ledger_find(gate->store->ledger, pool, gate->caller.project, name, out, err);
}

bool gate_load(const struct gate *gate, struct pool *pool, const char *name, struct run *out,
               struct error *err)
{
    const char *attempt_id = NULL;
    return find(gate, pool, name, &attempt_id, err) &&
           ledger_load(gate->store->ledger, pool, attempt_id, out, err);
}

bool gate_load_pinned(const struct gate *gate, struct pool *pool, const char *name, struct run *out,
                      struct error *err)
{
    const char *attempt_id = NULL;
    return find(gate, pool, name, &attempt_id, err) &&
           lease_pin(gate->store->ledger, attempt_id, err) &&
           ledger_load(gate->store->ledger, pool, attempt_id, out, err);
}

bool gate_status(const struct gate *gate, struct pool *pool, const char *name,
                 struct run_status *out, struct error *err)
{
    const char *attempt_id = NULL;
    return find(gate, pool, name, &attempt_id, err) &&
           ledger_status(gate->store->ledger, attempt_id, out, err);
}

/* States that were recorded in format 1 have only their reason. */
static bool derive_causes(const struct gate *gate, struct pool *pool, struct run_summary *row,
                          struct error *err)
{
    AUTO_POOL scratch = {0};
    struct run run;
    if (row->causes.count > 0 || !text_equal(row->state, state_names[STATE_SUCCEEDED_UNVERIFIED])) {
        return true;
    }
    if (!ledger_load(gate->store->ledger, &scratch, row->attempt_id, &run, err)) {
        return false;
    }
    struct judgement judgement = decide(&scratch, &run);
    struct causes causes = causes_of(&scratch, &run, &judgement);
    LIST_EACH(cause, &causes) {
        LIST_ADD(pool, &row->causes,
                 (struct cause){pool_text(pool, cause->rule), pool_text(pool, cause->place),
                                cause->count});
    }
    return true;
}

bool gate_list(const struct gate *gate, struct pool *pool, const struct run_filter *filter,
               struct run_page *out, struct error *err)
{
    struct run_filter scoped = *filter;
    scoped.project = gate->caller.project ? gate->caller.project : filter->project;
    const char *parent = NULL;
    if (filter->built_on && !find(gate, pool, filter->built_on, &parent, err)) {
        return false;
    }
    scoped.built_on = parent ? pool_bytes(pool, parent, strcspn(parent, ".")) : NULL;
    bool ok = ledger_list(gate->store->ledger, pool, &scoped, out, err) &&
              gate_warn_in_rows(gate, pool, out, err);
    for (size_t i = 0; ok && i < out->count; i++) {
        ok = derive_causes(gate, pool, &out->items[i], err);
    }
    return ok;
}
