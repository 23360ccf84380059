/* Other processes' runs: waiting for them, cancelling them, finishing for the dead. */
#include "quarantine/gate.h"

#include "base/os/clock.h"
#include "base/os/interrupt.h"
#include "quarantine/job/credentials.h"
#include "quarantine/lifecycle/attempt.h"
#include "quarantine/lifecycle/permission.h"
#include "quarantine/release/release.h"
#include "store/ledger/ledger.h"

#include <poll.h>

enum {
    LOOK_INTERVAL_MS = 25,
    PEOPLE_INTERVAL_MS = 200,
    MOST_RECOVERED_AT_ONCE = 10000
};

bool attempt_recover(struct attempt *attempt, struct error *err)
{
    if (!state_is_active(run_state(attempt->run))) {
        return true;
    }
    credentials_revoke(attempt, &(struct pairs){0});
    return attempt_conclude(attempt, err);
}

/*
 * Taking its lease fails while its owner lives, and keeps two of us from recovering it twice.
 */
static void recover(const struct gate *gate, const char *attempt_id)
{
    AUTO_ATTEMPT attempt = {0};
    struct error left_for_next_time;
    attempt_resume(&attempt, gate, attempt_id, &left_for_next_time);
    if (attempt_is_recorded(&attempt)) {
        attempt_recover(&attempt, &left_for_next_time);
    }
}

void gate_recover(const struct gate *gate)
{
    workspaces_sweep(gate->store->node);
    release_recover(gate);
    for (enum state state = 0; state < STATE_COUNT; state++) {
        /* The service runs the checks of those in its queue, or runs them again. */
        struct run_filter filter = {.state = state_names[state],
                                    .leaves_out_queued = state == STATE_ARTIFACT_PENDING,
                                    .limit = MOST_RECOVERED_AT_ONCE};
        struct run_page page = {0};
        struct error left_for_next_time;
        if (state_is_active(state)) {
            gate_list(gate, gate->pool, &filter, &page, &left_for_next_time);
        }
        LIST_EACH(summary, &page) {
            if (!lease_is_held(gate->store->ledger, summary->attempt_id)) {
                recover(gate, summary->attempt_id);
            }
        }
    }
}

/* A run that is being published has not come to rest. */
static bool look(const struct gate *gate, struct pool *pool, const char *name,
                 struct run_status *status, struct error *err)
{
    if (!gate_status(gate, pool, name, status, err)) {
        return false;
    }
    status->is_under_way |= state_is_releasable(status->state) &&
                            lease_is_held(gate->store->ledger, status->attempt_id);
    return true;
}

/* Recovers the run if its owner has gone, and updates `status`. */
static bool look_again(const struct gate *gate, struct run_status *status, struct error *err)
{
    AUTO_POOL pool = {0};
    struct gate passing = *gate;
    const char *attempt_id = status->attempt_id;
    passing.pool = &pool;
    if (status->is_under_way && !lease_is_held(gate->store->ledger, attempt_id)) {
        gate_recover(&passing);
    }
    bool ok = look(gate, &pool, attempt_id, status, err);
    status->attempt_id = attempt_id;
    return ok;
}

bool wait_goes_on(struct wait_options wait, enum state state, bool is_under_way)
{
    bool needs_people = state == STATE_SUCCEEDED_UNVERIFIED || state == STATE_AWAITING_APPROVAL;
    return (is_under_way || (wait.is_for_people && needs_people)) &&
           clock_ms_until(wait.deadline_ms) > 0;
}

bool gate_wait(const struct gate *gate, const char *name, struct wait_options wait, struct run *out,
               struct error *err)
{
    struct run_status status;
    bool ok = look(gate, gate->pool, name, &status, err);
    while (ok && wait_goes_on(wait, status.state, status.is_under_way)) {
        int interval_ms = status.is_under_way ? LOOK_INTERVAL_MS : PEOPLE_INTERVAL_MS;
        poll(NULL, 0, MIN(interval_ms, clock_ms_until(wait.deadline_ms)));
        ok = interrupt_check(err) && look_again(gate, &status, err);
    }
    return ok && gate_load(gate, gate->pool, status.attempt_id, out, err);
}

static bool has_ended_before(const struct run *run)
{
    LIST_EACH(transition, &run->history) {
        if (state_has_ended(transition->state)) {
            return true;
        }
    }
    return false;
}

static bool request_cancel(const struct gate *gate, const char *name, struct run *run,
                           struct error *err)
{
    if (!gate_load(gate, gate->pool, name, run, err) ||
        !permission_check_cancel(&gate->caller, run, err)) {
        return false;
    }
    enum state state = run_state(run);
    const char *reason = pool_format(gate->pool, "%s cancelled it", gate->caller.actor);
    if (state_has_ended(state) && state != STATE_CANCELLED) {
        return error_set(err, ERROR_CONFLICT, "run %s has ended already, as %s",
                         run->request.run_id, state_names[state]);
    }
    if (state == STATE_ARTIFACT_PENDING && has_ended_before(run)) {
        return error_set(err, ERROR_CONFLICT,
                         "run %s has ended already, and is being verified again",
                         run->request.run_id);
    }
    if (state != STATE_CANCEL_REQUESTED && state != STATE_CANCELLED) {
        run_add_transition(gate->pool, run, STATE_CANCEL_REQUESTED, reason);
    }
    return ledger_append(gate->store->ledger, NULL, run, err);
}

bool gate_request_cancel(const struct gate *gate, const char *name, struct run *out,
                         struct error *err)
{
    if (!ledger_begin(gate->store->ledger, err) ||
        !ledger_end(gate->store->ledger, request_cancel(gate, name, out, err), err)) {
        return false;
    }
    lease_interrupt(gate->store->ledger, out->request.attempt_id);
    return true;
}

bool gate_cancel(const struct gate *gate, const char *name, struct run *out, struct error *err)
{
    return gate_request_cancel(gate, name, out, err) &&
           gate_wait(gate, out->request.attempt_id, (struct wait_options){NO_DEADLINE}, out, err);
}
