/* Finding runs on a caller's behalf. */
#include "quarantine/gate.h"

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

bool gate_list(const struct gate *gate, struct pool *pool, const struct run_filter *filter,
               struct run_page *out, struct error *err)
{
    struct run_filter scoped = *filter;
    scoped.project = gate->caller.project ? gate->caller.project : filter->project;
    return ledger_list(gate->store->ledger, pool, &scoped, out, err);
}
