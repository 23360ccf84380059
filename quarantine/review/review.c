#include "quarantine/review/review.h"

#include "base/os/clock.h"
#include "base/os/fd.h"
#include "base/text/text.h"
#include "quarantine/lifecycle/permission.h"
#include "quarantine/release/publish.h"
#include "quarantine/review/summary.h"
#include "quarantine/verify/bundle.h"
#include "quarantine/verify/causes.h"
#include "store/ledger/ledger.h"
#include "store/ledger/queue.h"

enum {
    APPROVAL_ID_LENGTH = 16
};

const char *const approval_choice_names[] = {"approve", "refuse", "send_back", "defer", NULL};

bool review_check_actor(const struct gate *gate, const struct run *run, struct error *err)
{
    bool is_maker = text_equal(run->request.actor, gate->caller.actor);
    if (is_maker && (run->request.project || gate->caller.is_client)) {
        return error_set(err, ERROR_FORBIDDEN, "%s made run %s, so somebody else has to decide",
                         gate->caller.actor, run->request.run_id);
    }
    for (int64_t round = 0; is_maker && round <= run_round(run); round++) {
        AUTO_POOL pool = {0};
        struct policy policy;
        if (!bundle_read_round(&pool, &(struct blobs){gate->store}, run, round, &policy, err)) {
            return false;
        }
        if (policy.reviewer != REVIEWER_ANYONE) {
            return error_set(err, ERROR_FORBIDDEN,
                             "%s made run %s, and its policy wants somebody else to decide",
                             gate->caller.actor, run->request.run_id);
        }
    }
    return true;
}

static const char *newest_event(struct pool *pool, const struct run *run)
{
    static const char *const deeds[] = {
        [ACTION_DEFER] = "deferred",  [ACTION_ACCEPT] = "accepted",  [ACTION_REJECT] = "rejected",
        [ACTION_EXEMPT] = "accepted", [ACTION_RELEASE] = "released", [ACTION_ROLLBACK] = "withdrew",
    };
    const struct outcome *outcome = run->outcomes.count > 0 ? LIST_LAST(&run->outcomes) : NULL;
    if (outcome && outcome->target) {
        return outcome_describe(pool, outcome);
    }
    bool is_past_deferral = run_round(run) == 0 && run_state(run) != STATE_AWAITING_APPROVAL;
    if (outcome && outcome->round == run_round(run) && run->expiry.time == 0 && !is_past_deferral) {
        return pool_format(pool, "%s %s it", outcome->actor, deeds[outcome->action]);
    }
    return run->expiry.time != 0 ? "its bytes have expired"
           : run_round(run) > 1  ? "it has been verified again"
                                 : pool_format(pool, "it is %s", state_names[run_state(run)]);
}

bool review_check_shown(const struct gate *gate, const struct run *run, struct error *err)
{
    const struct caller *caller = &gate->caller;
    if (caller->shown_actor && !text_equal(caller->shown_actor, caller->actor)) {
        return error_set(err, ERROR_CONFLICT, "you are now signed in as %s, and no longer as %s",
                         caller->actor, caller->shown_actor);
    }
    if (caller->shown_version != 0 && caller->shown_version != run_version_number(run)) {
        error_record(err, ERROR_CONFLICT, "run %s has changed since it was read: %s",
                     run->request.run_id, newest_event(gate->pool, run));
        return error_advise(err, "look at it again first");
    }
    return true;
}

static bool load_in_state(const struct gate *gate, const char *name, enum state wanted,
                          struct run *out, struct error *err)
{
    if (!permission_check_role(&gate->caller, REVIEWERS, err) ||
        !gate_load(gate, gate->pool, name, out, err) || !review_check_shown(gate, out, err)) {
        return false;
    }
    if (run_state(out) != wanted) {
        const char *next = recovery_for(gate->pool, out).next_command;
        error_record(err, ERROR_CONFLICT, "run %s is %s, not %s", out->request.run_id,
                     state_names[run_state(out)], state_names[wanted]);
        return next && error_advise(err, "its next step is `%s`", next);
    }
    return ledger_check_newest(gate->store->ledger, out, err) && review_check_actor(gate, out, err);
}

/* A reviewer judges what the checks could not, and is no stand-in for checks that never ran. */
static bool check_acceptable(const struct run *run, struct error *err)
{
    if (run_was_inspected(run)) {
        return run_check_bytes_kept(run, err);
    }
    error_record(err, ERROR_CONFLICT,
                 "the checks of run %s were cut short, so it cannot be accepted",
                 run->request.run_id);
    return error_advise(err, "run `holdgate reverify %s` first", run->request.run_id);
}

bool review_choose(struct review *review, const char *word, struct error *err)
{
    static const char *const words[] = {"accept", "reject", "defer", NULL};
    int choice = names_find(words, word);
    if (choice < 0) {
        return error_set(err, ERROR_USAGE, "a review ends with accept, reject or defer, not \"%s\"",
                         word ? word : "");
    }
    review->choice = (enum review_choice)choice;
    if (review->is_pilot && review->choice != REVIEW_ACCEPT) {
        return error_set(err, ERROR_USAGE, "--pilot goes only with accept");
    }
    return !text_is_blank(review->reason) ||
           error_set(err, ERROR_USAGE, "a review needs a --reason");
}

static bool check_was_seen(const struct run *run, int64_t round, struct error *err)
{
    if (round == 0 || round == run_round(run)) {
        return true;
    }
    error_record(err, ERROR_CONFLICT, "run %s has been verified again since it was read",
                 run->request.run_id);
    return error_advise(err, "look at its new findings first");
}

static bool queue_if_to_publish(const struct gate *gate, const struct run *run, struct error *err)
{
    struct policy policy;
    return !publish_is_for_service(gate, run) || !state_is_releasable(run_state(run)) ||
           (bundle_read_stored(gate->pool, &(struct blobs){gate->store}, run, &policy, err) &&
            (!publish_is_due(&policy, run) || queue_add(gate->store->ledger, run, err)));
}

static bool add_review(const struct gate *gate, const char *name, const struct review *review,
                       struct run *run, struct error *err)
{
    static const enum action actions[] = {ACTION_ACCEPT, ACTION_REJECT, ACTION_DEFER};
    bool accepts = review->choice == REVIEW_ACCEPT;
    if (!load_in_state(gate, name, STATE_SUCCEEDED_UNVERIFIED, run, err) ||
        !check_was_seen(run, review->round, err) || (accepts && !check_acceptable(run, err))) {
        return false;
    }
    enum decision decision = !accepts           ? DECISION_HOLD
                             : review->is_pilot ? DECISION_PILOT
                                                : DECISION_SHIP;
    LIST_ADD(gate->pool, &run->outcomes,
             (struct outcome){actions[review->choice], decision, gate->caller.actor, review->reason,
                              run_round(run), .time = clock_now_ms()});
    if (review->choice != REVIEW_DEFER) {
        struct judgement judgement = decide(gate->pool, run);
        run_enter_judgement(gate->pool, run, &judgement);
    }
    return ledger_append(gate->store->ledger, NULL, run, err) &&
           queue_if_to_publish(gate, run, err);
}

bool gate_review(const struct gate *gate, const char *name, const struct review *review,
                 struct run *out, struct error *err)
{
    return ledger_begin(gate->store->ledger, err) &&
           ledger_end(gate->store->ledger, add_review(gate, name, review, out, err), err);
}

bool gate_load_for_approval(const struct gate *gate, const char *name, struct run *out,
                            struct policy *out_policy, struct error *err)
{
    return load_in_state(gate, name, STATE_AWAITING_APPROVAL, out, err) &&
           bundle_read_stored(gate->pool, &(struct blobs){gate->store}, out, out_policy, err);
}

static bool add_approval(const struct gate *gate, struct run *run, enum approval_choice choice,
                         const char *reason, struct error *err)
{
    bool is_granted = choice == APPROVE;
    struct pool *pool = gate->pool;
    struct policy policy;
    char id[APPROVAL_ID_LENGTH + 1];
    struct approval approval = {NULL,   gate->caller.actor,  is_granted,    choice == SEND_BACK,
                                reason, run->request.sha256, clock_now_ms()};
    if (!gate_load_for_approval(gate, run->request.attempt_id, run, &policy, err)) {
        return false;
    }
    if (choice == DEFER) {
        LIST_ADD(pool, &run->outcomes,
                 (struct outcome){ACTION_DEFER, DECISION_HOLD, gate->caller.actor, reason,
                                  .time = approval.time});
        return ledger_append(gate->store->ledger, NULL, run, err);
    }
    random_hex(id, APPROVAL_ID_LENGTH);
    approval.id = pool_text(pool, id);
    approval.expires_at = is_granted ? approval.time + policy.approval_expires_ms : 0;
    run->approval = approval;
    if (is_granted) {
        run_add_transition(pool, run, STATE_APPROVED,
                           pool_format(pool, "by %s, until %s", gate->caller.actor,
                                       time_format(approval.expires_at).text));
    } else {
        run_add_transition(
            pool, run, STATE_BLOCKED,
            pool_format(pool, "%s %s: %s", gate->caller.actor,
                        choice == SEND_BACK ? "sent it back for editing" : "refused to approve it",
                        reason));
    }
    /* Whoever sent a job to the service may be long gone, so the service starts it. */
    bool is_hosted = run->request.project != NULL;
    return ledger_append(gate->store->ledger, NULL, run, err) &&
           (!is_granted || !is_hosted || queue_add(gate->store->ledger, run, err));
}

bool gate_approve(const struct gate *gate, struct run *run, enum approval_choice choice,
                  const char *reason, struct error *err)
{
    if (choice != APPROVE && text_is_blank(reason)) {
        return error_set(err, ERROR_USAGE, "%s needs a --reason",
                         choice == DEFER ? "a deferral" : "a refusal");
    }
    return ledger_begin(gate->store->ledger, err) &&
           ledger_end(gate->store->ledger, add_approval(gate, run, choice, reason, err), err);
}
