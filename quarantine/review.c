#include "quarantine/review.h"

#include "base/os/clock.h"
#include "base/os/fd.h"
#include "base/text/text.h"
#include "quarantine/policy/bundle.h"
#include "quarantine/verify/decide.h"
#include "store/ledger.h"

enum {
    APPROVAL_ID_LENGTH = 16
};

bool review_check_actor(const struct gate *gate, const struct run *run, struct error *err)
{
    bool is_maker = text_equal(run->request.actor, gate->actor);
    for (int64_t round = 0; is_maker && round <= run_round(run); round++) {
        AUTO_POOL pool = {0};
        struct policy policy;
        if (!bundle_read_round(&pool, &(struct blobs){gate->store}, run, round, &policy, err)) {
            return false;
        }
        if (policy.reviewer != REVIEWER_ANYONE) {
            return error_set(err, ERROR_USAGE,
                             "%s made run %s, and its policy wants somebody else to decide",
                             gate->actor, run->request.run_id);
        }
    }
    return true;
}

static bool load_in_state(const struct gate *gate, const char *name, enum state wanted,
                          struct run *out, struct error *err)
{
    if (!ledger_load(gate->store, gate->pool, name, out, err)) {
        return false;
    }
    if (run_state(out) != wanted) {
        return error_set(err, ERROR_USAGE, "run %s is %s, not %s", out->request.run_id,
                         state_names[run_state(out)], state_names[wanted]);
    }
    return ledger_check_newest(gate->store, out, err) && review_check_actor(gate, out, err);
}

/* A reviewer judges what the checks could not, and is no stand-in for checks that never ran. */
static bool check_acceptable(const struct run *run, struct error *err)
{
    if (run_was_inspected(run)) {
        return run_check_bytes_kept(run, err);
    }
    error_record(err, ERROR_USAGE, "the checks of run %s were cut short, so it cannot be accepted",
                 run->request.run_id);
    return error_advise(err, "run `holdgate reverify %s` first", run->request.run_id);
}

static bool add_review(const struct gate *gate, const char *name, enum review review,
                       const char *reason, struct run *run, struct error *err)
{
    static const struct {
        enum action action;
        enum decision decision;
    } effects[] = {
        [REVIEW_ACCEPT] = {ACTION_ACCEPT, DECISION_SHIP},
        [REVIEW_PILOT] = {ACTION_ACCEPT, DECISION_PILOT},
        [REVIEW_REJECT] = {ACTION_REJECT, DECISION_HOLD},
        [REVIEW_DEFER] = {ACTION_DEFER, DECISION_HOLD},
    };
    if (!load_in_state(gate, name, STATE_SUCCEEDED_UNVERIFIED, run, err) ||
        (effects[review].action == ACTION_ACCEPT && !check_acceptable(run, err))) {
        return false;
    }
    LIST_ADD(gate->pool, &run->outcomes,
             (struct outcome){effects[review].action, effects[review].decision, gate->actor, reason,
                              run_round(run), .time = clock_now_ms()});
    if (review != REVIEW_DEFER) {
        struct judgement judgement = decide(gate->pool, run);
        run_add_transition(gate->pool, run, judgement.state, judgement.reason);
    }
    return ledger_save(gate->store, run, err);
}

bool gate_review(const struct gate *gate, const char *name, enum review review, const char *reason,
                 struct run *out, struct error *err)
{
    return ledger_begin(gate->store, err) &&
           ledger_end(gate->store, add_review(gate, name, review, reason, out, err), err);
}

bool gate_load_for_approval(const struct gate *gate, const char *name, struct run *out,
                            struct policy *out_policy, struct error *err)
{
    return load_in_state(gate, name, STATE_AWAITING_APPROVAL, out, err) &&
           bundle_read_stored(gate->pool, &(struct blobs){gate->store}, out, out_policy, err);
}

static bool add_approval(const struct gate *gate, struct run *run, bool is_granted,
                         const char *reason, struct error *err)
{
    struct pool *pool = gate->pool;
    struct policy policy;
    char id[APPROVAL_ID_LENGTH + 1];
    struct approval approval = {NULL,   gate->actor,         is_granted,
                                reason, run->request.sha256, clock_now_ms()};
    if (!gate_load_for_approval(gate, run->request.attempt_id, run, &policy, err)) {
        return false;
    }
    random_hex(id, APPROVAL_ID_LENGTH);
    approval.id = pool_text(pool, id);
    approval.expires_at = is_granted ? approval.time + policy.approval_expires_ms : 0;
    run->approval = approval;
    if (is_granted) {
        run_add_transition(pool, run, STATE_APPROVED,
                           pool_format(pool, "by %s, until %s", gate->actor,
                                       time_format(approval.expires_at).text));
    } else {
        run_add_transition(pool, run, STATE_BLOCKED,
                           pool_format(pool, "%s refused to approve it: %s", gate->actor, reason));
    }
    return ledger_save(gate->store, run, err);
}

bool gate_approve(const struct gate *gate, struct run *run, bool is_granted, const char *reason,
                  struct error *err)
{
    if (!is_granted && !reason) {
        return error_set(err, ERROR_USAGE, "a refusal needs a --reason");
    }
    return ledger_begin(gate->store, err) &&
           ledger_end(gate->store, add_approval(gate, run, is_granted, reason, err), err);
}
