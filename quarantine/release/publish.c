#include "quarantine/release/publish.h"

#include "base/os/clock.h"
#include "base/text/text.h"
#include "quarantine/lifecycle/permission.h"
#include "quarantine/release/publisher.h"
#include "quarantine/release/release.h"
#include "quarantine/review/review.h"
#include "quarantine/verify/bundle.h"
#include "store/records/publication.h"

enum {
    CHECK_SAYS_ABSENT = 1
};

static bool append(const struct gate *gate, const struct lease *lease, struct run *run,
                   struct outcome outcome, struct error *err)
{
    bool ships = outcome.action == ACTION_PUBLISH || outcome.action == ACTION_RELEASE;
    outcome.decision = run_state(run) == STATE_ROLLED_BACK ? DECISION_ROLLBACK
                       : ships                             ? run_release_decision(run)
                                                           : DECISION_HOLD;
    outcome.actor = gate->caller.actor;
    outcome.round = run_round(run);
    outcome.time = clock_now_ms();
    LIST_ADD(gate->pool, &run->outcomes, outcome);
    return ledger_append(gate->store->ledger, lease, run, err);
}

/* A rollback needs no lease, so an intent looks once more. A result is recorded whatever has
 * happened. */
static bool record(struct attempt *attempt, struct outcome outcome, struct error *err)
{
    const struct gate *gate = attempt->evaluation.gate;
    struct ledger *ledger = gate->store->ledger;
    struct run *run = attempt->run;
    return ledger_begin(ledger, err) &&
           ledger_end(
               ledger,
               ledger_refresh_history(ledger, gate->pool, run, err) &&
                   (outcome.action != ACTION_PUBLISH || release_check_allowed(gate, run, err)) &&
                   append(gate, attempt->lease, run, outcome, err),
               err);
}

static bool record_arrival(struct attempt *attempt, const char *target, const char *address,
                           const char *reason, struct error *err)
{
    return record(attempt,
                  (struct outcome){ACTION_RELEASE, .reason = reason, .target = target,
                                   .destination = address ? address : target},
                  err);
}

static bool fail_as_unknown(const struct run *run, const char *target, const char *why,
                            struct error *err)
{
    error_record(err, ERROR_SYSTEM, "it is not known whether run %s reached %s: %s",
                 run->request.run_id, target, why);
    return error_advise(
        err, "look there, and then run `holdgate settle %s %s published|absent --reason TEXT`",
        run->request.run_id, target);
}

static bool check(struct attempt *attempt, const struct publishing *publishing, struct error *err)
{
    const struct publisher *publisher = &publishing->publisher;
    if (publisher->check.count == 0) {
        return fail_as_unknown(attempt->run, publisher->name, "it has no check command", err);
    }
    struct publisher_result result = publishing_run(publishing, &publisher->check);
    if (result.exit_code == CHECK_SAYS_ABSENT) {
        return record(attempt,
                      (struct outcome){ACTION_PUBLISH_FAILED, .target = publisher->name,
                                       .reason = "its check found that it had not arrived"},
                      err);
    }
    return result.exit_code == 0
               ? record_arrival(attempt, publisher->name, result.address,
                                "its check found it there", err)
               : fail_as_unknown(attempt->run, publisher->name, result.problem, err);
}

static bool send_out(struct attempt *attempt, const struct publishing *publishing,
                     struct error *err)
{
    const char *target = publishing->publisher.name;
    if (!record(attempt,
                (struct outcome){ACTION_PUBLISH, .reason = "it was begun", .target = target},
                err)) {
        return false;
    }
    struct publisher_result result = publishing_run(publishing, &publishing->publisher.publish);
    if (result.exit_code == 0) {
        return record_arrival(attempt, target, result.address, "published", err);
    }
    enum action action = result.exit_code < 0 ? ACTION_PUBLISH_UNKNOWN : ACTION_PUBLISH_FAILED;
    return record(attempt, (struct outcome){action, .reason = result.problem, .target = target},
                  err) &&
           (result.exit_code < 0
                ? fail_as_unknown(attempt->run, target, result.problem, err)
                : error_set(err, ERROR_SYSTEM, "cannot publish to %s: %s", target, result.problem));
}

static bool publish(struct attempt *attempt, struct publisher publisher, struct error *err)
{
    const struct run *run = attempt->run;
    struct publishing publishing;
    struct publication before = run_publication(run, publisher.name);
    if (!release_check_allowed(attempt->evaluation.gate, run, err)) {
        return false;
    }
    /* A bucket can tell for itself, and may have lost the release since. */
    if (before.state == PUBLICATION_THERE && !publisher.has_our_environment) {
        return true;
    }
    if (!publishing_prepare(&attempt->evaluation, publisher, before.address, &publishing, err) ||
        (before.state == PUBLICATION_UNKNOWN && !check(attempt, &publishing, err))) {
        return false;
    }
    bool is_found = before.state == PUBLICATION_UNKNOWN &&
                    run_publication(run, publisher.name).state == PUBLICATION_THERE;
    if (before.state == PUBLICATION_THERE) {
        is_found = publishing_run(&publishing, &publisher.check).exit_code == 0;
    }
    if (!is_found && !send_out(attempt, &publishing, err)) {
        return false;
    }
    if (run_state(run) == STATE_ROLLED_BACK) {
        error_record(err, ERROR_REFUSED, "run %s was withdrawn while it was being published to %s",
                     run->request.run_id, publisher.name);
        return error_advise(err, "run `holdgate rollback %s --remove` again", run->request.run_id);
    }
    return true;
}

static bool find_publisher(const struct attempt *attempt, const char *target, bool may_replace,
                           struct publisher *out, struct error *err)
{
    const struct evaluation *evaluation = &attempt->evaluation;
    /* An address of a client's choosing must never get the service's credentials. */
    if (text_starts_with(target, S3_SCHEME) && !evaluation->gate->caller.is_client) {
        *out = publisher_for_bucket(evaluation->pool, target, may_replace);
        return true;
    }
    return publisher_find(evaluation->pool, &evaluation->policy, attempt->run->request.run_id,
                          target, out, err);
}

/* Two pipelines may publish one run to two places at once, and the second can wait. */
static bool take_up(struct attempt *attempt, const struct gate *gate, const char *name,
                    struct error *err)
{
    struct run_status status;
    if (!gate_status(gate, gate->pool, name, &status, err)) {
        return false;
    }
    return attempt_resume(attempt, gate, status.attempt_id, err) ||
           (err->code == ERROR_REFUSED && !state_is_active(status.state) &&
            error_blame(err, ERROR_BUSY));
}

bool gate_publish(const struct gate *gate, const char *name, const char *target, bool may_replace,
                  struct run *out, struct error *err)
{
    AUTO_ATTEMPT attempt = {0};
    struct publisher publisher;
    if (!take_up(&attempt, gate, name, err) ||
        !find_publisher(&attempt, target, may_replace, &publisher, err)) {
        return false;
    }
    bool ok = publish(&attempt, publisher, err);
    *out = *attempt.run;
    return ok;
}

static bool is_due(const struct publisher *publisher, const struct run *run)
{
    /* A pilot is for limited use, which is for a person to say. */
    return publisher->is_automatic && state_is_releasable(run_state(run)) &&
           run_release_decision(run) == DECISION_SHIP &&
           !run_publication(run, publisher->name).reason;
}

bool publish_is_due(const struct policy *policy, const struct run *run)
{
    bool any = false;
    LIST_EACH(publisher, &policy->destinations) {
        any |= is_due(publisher, run);
    }
    return any;
}

bool publish_automatically(struct attempt *attempt, struct error *err)
{
    const struct run *run = attempt->run;
    LIST_EACH(listed, &attempt->evaluation.policy.destinations) {
        struct publisher publisher;
        bool was_cut_short = listed->is_automatic &&
                             listed->check.count + (listed->bucket != NULL) > 0 &&
                             run_publication(run, listed->name).state == PUBLICATION_UNKNOWN;
        if ((!is_due(listed, run) && !was_cut_short) ||
            (find_publisher(attempt, listed->name, false, &publisher, err) &&
             publish(attempt, publisher, err))) {
            continue;
        }
        struct outcome failure = {ACTION_PUBLISH_FAILED, .target = listed->name,
                                  .reason = pool_text(attempt->evaluation.pool, err->message)};
        if (error_is_outage(err) ||
            (!run_publication(run, listed->name).reason && !record(attempt, failure, err))) {
            return false;
        }
    }
    return true;
}

bool gate_publish_automatically(const struct gate *gate, struct run *run, struct error *err)
{
    AUTO_ATTEMPT attempt = {0};
    struct policy policy;
    if (run->request.project || !state_is_releasable(run_state(run))) {
        return true;
    }
    if (!bundle_read_stored(gate->pool, &(struct blobs){gate->store}, run, &policy, err)) {
        return false;
    }
    if (!publish_is_due(&policy, run)) {
        return true;
    }
    bool ok = take_up(&attempt, gate, run->request.attempt_id, err) &&
              publish_automatically(&attempt, err);
    *run = ok ? *attempt.run : *run;
    return ok;
}

bool gate_settle(const struct gate *gate, const char *name, const char *target, const char *word,
                 const char *reason, struct run *out, struct error *err)
{
    AUTO_ATTEMPT attempt = {0};
    int is_there = 0;
    if (!choose_word("result", word, (const char *const[]){"absent", "published", NULL}, &is_there,
                     err)) {
        return false;
    }
    if (text_is_blank(reason)) {
        return error_set(err, ERROR_USAGE, "settle needs a --reason");
    }
    if (!permission_check_role(&gate->caller, REVIEWERS, err) ||
        !take_up(&attempt, gate, name, err) || !review_check_shown(gate, attempt.run, err)) {
        return false;
    }
    if (run_publication(attempt.run, target).state != PUBLICATION_UNKNOWN) {
        return error_set(err, ERROR_CONFLICT,
                         "run %s has no publication to %s whose end is unknown",
                         attempt.run->request.run_id, target);
    }
    bool ok =
        is_there
            ? record_arrival(&attempt, target, NULL, reason, err)
            : record(&attempt,
                     (struct outcome){ACTION_PUBLISH_FAILED, .reason = reason, .target = target},
                     err);
    *out = *attempt.run;
    return ok;
}

/* A later policy may have dropped the destination, so it is looked for back through the rounds. */
static bool prepare_recall(struct attempt *attempt, const struct publication *publication,
                           struct publishing *out, struct error *err)
{
    struct evaluation *evaluation = &attempt->evaluation;
    struct publisher publisher;
    for (int64_t round = run_round(attempt->run); round > 0; round--) {
        evaluation->bundle = attempt->run->rounds.items[round - 1].policy;
        if (bundle_read_round(evaluation->pool, &evaluation->blobs, attempt->run, round,
                              &evaluation->policy, err) &&
            find_publisher(attempt, publication->target, false, &publisher, err)) {
            return (publisher.withdraw.count > 0 ||
                    error_set(err, ERROR_POLICY, "it has no withdraw command")) &&
                   publishing_prepare(evaluation, publisher, publication->address, out, err);
        }
    }
    return false;
}

static bool recall(struct attempt *attempt, const struct publication *publication,
                   struct error *err)
{
    struct publishing publishing;
    struct outcome outcome = {ACTION_RECALL_FAILED, .target = publication->target};
    if (!prepare_recall(attempt, publication, &publishing, err)) {
        outcome.reason = pool_text(attempt->evaluation.pool, err->message);
        return record(attempt, outcome, err);
    }
    /* What never arrived cannot be withdrawn, and another run's release may be there instead. */
    if (publication->state == PUBLICATION_UNKNOWN && check(attempt, &publishing, err) &&
        run_publication(attempt->run, publication->target).state == PUBLICATION_ABSENT) {
        return true;
    }
    struct publisher_result result = publishing_run(&publishing, &publishing.publisher.withdraw);
    outcome.action = result.exit_code == 0 ? ACTION_RECALL : ACTION_RECALL_FAILED;
    outcome.reason = result.exit_code == 0 ? "withdrawn" : result.problem;
    return record(attempt, outcome, err);
}

static bool may_be_there(const struct publication *publication)
{
    return publication->state == PUBLICATION_THERE || publication->state == PUBLICATION_UNKNOWN;
}

bool gate_recall_publications(const struct gate *gate, const char *name, struct run *out,
                              struct error *err)
{
    AUTO_ATTEMPT attempt = {0};
    if (!take_up(&attempt, gate, name, err)) {
        return false;
    }
    struct publications all = run_publications(gate->pool, attempt.run);
    bool ok = run_state(attempt.run) == STATE_ROLLED_BACK ||
              error_set(err, ERROR_CONFLICT, "run %s has not been withdrawn",
                        attempt.run->request.run_id);
    LIST_EACH(publication, &all) {
        ok = ok && (!may_be_there(publication) || recall(&attempt, publication, err));
    }
    *out = *attempt.run;
    return ok;
}

void recall_add_publications(struct pool *pool, const struct run *run, struct recall *recall)
{
    struct publications all = run_publications(pool, run);
    LIST_EACH(publication, &all) {
        const char *place = publication->address ? publication->address : publication->target;
        if (may_be_there(publication)) {
            LIST_ADD(pool, &recall->kept, pool_format(pool, "%s: %s", place, publication->reason));
        } else if (publication->state == PUBLICATION_RECALLED) {
            LIST_ADD(pool, &recall->removed, place);
        }
    }
}
