/* Which state may follow which. docs/concepts.md draws this table. */
#include "store/records/run.h"

#define TO(state) (1U << STATE_##state)

enum {
    NOT_STARTED = TO(BLOCKED) | TO(CANCEL_REQUESTED),
    FIRST = TO(DRAFT) | TO(RUNNING) | TO(ARTIFACT_PENDING) | NOT_STARTED,
    /*
     * A job of ours ends so from `running`. One that ran elsewhere does once its files are checked.
     */
    BAD_END = TO(BLOCKED) | TO(CANCEL_REQUESTED) | TO(CANCELLED) | TO(TIMED_OUT) | TO(KILLED) |
              TO(FAILED) | TO(PARTIAL) | TO(UNKNOWN),
    NOT_PASSED = TO(ARTIFACT_REJECTED) | TO(SUCCEEDED_UNVERIFIED),
    /* Another round, or a withdrawal: a run may have been released before a later round held it. */
    REVISITED = TO(ARTIFACT_PENDING) | TO(ROLLED_BACK),
};

static const unsigned successors[STATE_COUNT] = {
    [STATE_DRAFT] = TO(AWAITING_APPROVAL) | TO(RUNNING) | NOT_STARTED,
    [STATE_AWAITING_APPROVAL] = TO(APPROVED) | NOT_STARTED,
    [STATE_APPROVED] = TO(RUNNING) | NOT_STARTED,
    [STATE_RUNNING] = TO(ARTIFACT_PENDING) | BAD_END | NOT_PASSED,
    [STATE_CANCEL_REQUESTED] = TO(CANCELLED),
    [STATE_ARTIFACT_PENDING] = TO(VERIFIED) | TO(MANUAL) | NOT_PASSED | BAD_END | TO(ROLLED_BACK),
    [STATE_SUCCEEDED_UNVERIFIED] = TO(MANUAL) | TO(ARTIFACT_REJECTED) | REVISITED,
    [STATE_ARTIFACT_REJECTED] = REVISITED,
    [STATE_VERIFIED] = REVISITED,
    [STATE_MANUAL] = REVISITED,
};

bool run_check_transitions(const struct run *run, struct error *err)
{
    const struct transition *history = run->history.items;
    for (size_t i = run->stored.count[RECORD_TRANSITION]; i < run->history.count; i++) {
        unsigned allowed = i == 0 ? FIRST : successors[history[i - 1].state];
        if (!(allowed & 1U << history[i].state)) {
            return error_set(
                err, ERROR_CONFLICT, "run %s is %s, so it cannot become %s", run->request.run_id,
                i == 0 ? "new" : state_names[history[i - 1].state], state_names[history[i].state]);
        }
    }
    return true;
}
