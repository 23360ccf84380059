/* Runs that belong to other processes: waiting for them, cancelling them, finishing for the dead.
 */
#include "quarantine/gate.h"

#include "base/os/clock.h"
#include "base/os/interrupt.h"
#include "quarantine/attempt.h"
#include "quarantine/job/credentials.h"
#include "quarantine/release.h"
#include "store/ledger.h"

#include <poll.h>

enum {
    LOOK_INTERVAL_MS = 25,
    MOST_SETTLED_AT_ONCE = 10000
};

/* Taking its workspace fails while its owner lives, and keeps two of us from settling it twice. */
static void settle(const struct gate *gate, const char *attempt_id)
{
    AUTO_ATTEMPT attempt = {0};
    struct error left_for_next_time;
    attempt_resume(&attempt, gate, attempt_id, &left_for_next_time);
    if (attempt.is_recorded && state_is_active(run_state(&attempt.run))) {
        credentials_revoke(&attempt, &(struct pairs){0});
        attempt_conclude(&attempt, &left_for_next_time);
    }
}

void gate_settle(const struct gate *gate)
{
    workspaces_sweep(gate->store);
    release_settle(gate);
    for (enum state state = 0; state < STATE_COUNT; state++) {
        struct run_filter filter = {.state = state_names[state], .limit = MOST_SETTLED_AT_ONCE};
        struct run_page page = {0};
        struct error left_for_next_time;
        if (state_is_active(state)) {
            ledger_list(gate->store, gate->pool, &filter, &page, &left_for_next_time);
        }
        LIST_EACH(summary, &page) {
            if (!workspace_is_live(gate->store, summary->attempt_id)) {
                settle(gate, summary->attempt_id);
            }
        }
    }
}

bool gate_wait(const struct gate *gate, const char *name, int64_t deadline_ms, struct run *out,
               struct error *err)
{
    if (!ledger_load(gate->store, gate->pool, name, out, err)) {
        return false;
    }
    const char *attempt_id = out->request.attempt_id;
    if (!state_is_active(run_state(out))) {
        return true;
    }
    while (workspace_is_live(gate->store, attempt_id) && clock_ms_until(deadline_ms) > 0) {
        poll(NULL, 0, MIN(LOOK_INTERVAL_MS, clock_ms_until(deadline_ms)));
        if (!interrupt_check(err)) {
            return false;
        }
    }
    gate_settle(gate);
    return ledger_load(gate->store, gate->pool, attempt_id, out, err);
}

bool gate_wait_for_review(const struct gate *gate, int64_t deadline_ms, struct run *run,
                          struct error *err)
{
    enum {
        REVIEW_INTERVAL_MS = 200
    };
    for (enum state state = run_state(run);
         state == STATE_SUCCEEDED_UNVERIFIED && clock_ms_until(deadline_ms) > 0;) {
        AUTO_POOL pool = {0};
        struct run glimpse = {.request = run->request};
        poll(NULL, 0, MIN(REVIEW_INTERVAL_MS, clock_ms_until(deadline_ms)));
        if (!ledger_refresh_history(gate->store, &pool, &glimpse, err)) {
            return false;
        }
        state = run_state(&glimpse);
    }
    return ledger_load(gate->store, gate->pool, run->request.attempt_id, run, err);
}

static bool request_cancel(const struct gate *gate, const char *name, struct run *run,
                           struct error *err)
{
    if (!ledger_load(gate->store, gate->pool, name, run, err)) {
        return false;
    }
    enum state state = run_state(run);
    const char *reason = pool_format(gate->pool, "%s cancelled it", gate->actor);
    if (!state_is_active(state) && !state_is_waiting(state) && state != STATE_CANCELLED) {
        return error_set(err, ERROR_USAGE, "run %s has ended already, as %s", run->request.run_id,
                         state_names[state]);
    }
    if (state != STATE_CANCEL_REQUESTED && state != STATE_CANCELLED) {
        run_add_transition(gate->pool, run, STATE_CANCEL_REQUESTED, reason);
    }
    return ledger_save(gate->store, run, err);
}

bool gate_cancel(const struct gate *gate, const char *name, struct run *out, struct error *err)
{
    if (!ledger_begin(gate->store, err) ||
        !ledger_end(gate->store, request_cancel(gate, name, out, err), err)) {
        return false;
    }
    workspace_ring(gate->store, out->request.attempt_id);
    return gate_wait(gate, out->request.attempt_id, NO_DEADLINE, out, err);
}
