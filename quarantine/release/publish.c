#include "quarantine/release/publish.h"

#include "base/os/clock.h"
#include "base/os/interrupt.h"
#include "base/text/text.h"
#include "quarantine/lifecycle/permission.h"
#include "quarantine/release/publisher.h"
#include "quarantine/release/release.h"
#include "quarantine/review/review.h"
#include "quarantine/verify/bundle.h"
#include "store/records/publication.h"

#include <poll.h>

enum {
    TURN_INTERVAL_MS = 100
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

/* Settles a publication whose end is unknown. */
static bool check(struct attempt *attempt, const struct publishing *publishing, struct error *err)
{
    const struct publisher *publisher = &publishing->publisher;
    if (publisher->check.count == 0) {
        return fail_as_unknown(attempt->run, publisher->name, "it has no check command", err);
    }
    struct publisher_result result = publishing_run(publishing, &publisher->check);
    if (result.exit_code == CHECK_SAYS_ABSENT) {
        /* A bucket without the whole may hold a part, which a recall must not forget. */
        return publisher->bucket ||
               record(attempt,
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
    struct publication before = run_publication(attempt->run, target);
    if (!interrupt_check(err) ||
        !record(attempt,
                (struct outcome){ACTION_PUBLISH, .reason = "it was begun", .target = target},
                err)) {
        return false;
    }
    struct publisher_result result = publishing_run(publishing, &publishing->publisher.publish);
    if (result.exit_code == 0) {
        return record_arrival(attempt, target, result.address, "published", err);
    }
    /* This failure says nothing of what an earlier try has left there. */
    bool is_unknown = result.exit_code < 0 || publication_may_be_there(&before);
    enum action action = is_unknown ? ACTION_PUBLISH_UNKNOWN : ACTION_PUBLISH_FAILED;
    return record(attempt, (struct outcome){action, .reason = result.problem, .target = target},
                  err) &&
           (is_unknown
                ? fail_as_unknown(attempt->run, target, result.problem, err)
                : error_set(err, ERROR_SYSTEM, "cannot publish to %s: %s", target, result.problem));
}

/* An address on the command line is like a folder, which may have lost the release since. */
static bool send_again(struct attempt *attempt, struct publishing *publishing, struct error *err)
{
    bool has_attestation = pairs_get(&publishing->environment, "HOLDGATE_ATTESTATION");
    return (!has_attestation &&
            publishing_run(publishing, &publishing->publisher.check).exit_code == 0) ||
           (publishing_probe(publishing, err) && publishing_copy_files(publishing, err) &&
            send_out(attempt, publishing, err));
}

static bool send_once(struct attempt *attempt, struct publishing *publishing, struct error *err)
{
    const char *target = publishing->publisher.name;
    return publishing_copy_files(publishing, err) &&
           (run_publication(attempt->run, target).state != PUBLICATION_UNKNOWN ||
            check(attempt, publishing, err)) &&
           (run_publication(attempt->run, target).state == PUBLICATION_THERE ||
            send_out(attempt, publishing, err));
}

static bool publish(struct attempt *attempt, struct publisher publisher, struct error *err)
{
    const struct run *run = attempt->run;
    struct publishing publishing;
    struct publication before = run_publication(run, publisher.name);
    if (!release_check_allowed(attempt->evaluation.gate, run, err)) {
        return false;
    }
    if (before.state == PUBLICATION_THERE && !publisher.has_our_environment) {
        return true;
    }
    if (!publishing_prepare(&attempt->evaluation, publisher, before.address, &publishing, err) ||
        !(before.state == PUBLICATION_THERE ? send_again : send_once)(attempt, &publishing, err)) {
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
    if (!text_starts_with(target, S3_SCHEME)) {
        return publisher_find(evaluation->pool, &evaluation->policy, attempt->run->request.run_id,
                              target, out, err);
    }
    /* An address of a client's choosing must never get the service's credentials. */
    return evaluation->gate->caller.is_client
               ? error_set(err, ERROR_USAGE,
                           "the service reaches only the destinations that a policy names")
               : publisher_for_bucket(evaluation->pool, target, may_replace, out, err);
}

/* Two pipelines may publish one run to two places at once. The second waits, or its client does. */
static bool take_up(struct attempt *attempt, const struct gate *gate, const char *name,
                    struct error *err)
{
    struct run_status status;
    if (!gate_status(gate, gate->pool, name, &status, err)) {
        return false;
    }
    while (!attempt_resume(attempt, gate, status.attempt_id, err)) {
        if (err->code != ERROR_REFUSED || state_is_active(status.state)) {
            return false;
        }
        if (gate->caller.is_client) {
            return error_blame(err, ERROR_BUSY);
        }
        attempt_close(attempt);
        poll(NULL, 0, TURN_INTERVAL_MS);
        if (!interrupt_check(err)) {
            return false;
        }
    }
    return true;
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
        if (error_is_outage(err) || err->code == ERROR_CANCELLED ||
            (!run_publication(run, listed->name).reason && !record(attempt, failure, err))) {
            return false;
        }
    }
    return true;
}

bool publish_is_for_service(const struct gate *gate, const struct run *run)
{
    return run->request.project || gate->caller.is_client;
}

bool publish_check_automatic(const struct run *run, struct error *err)
{
    AUTO_POOL pool = {0};
    struct publications all = run_publications(&pool, run);
    LIST_EACH(publication, &all) {
        if (publication->was_automatic && publication->state != PUBLICATION_THERE &&
            state_is_releasable(run_state(run))) {
            return error_set(err, ERROR_SYSTEM, "it has not been seen to reach %s: %s",
                             publication->target, publication->reason);
        }
    }
    return true;
}

bool gate_publish_automatically(const struct gate *gate, struct run *run, struct error *err)
{
    struct gate as_policy = *gate;
    as_policy.caller.actor = POLICY_ACTOR;
    AUTO_ATTEMPT attempt = {0};
    struct policy policy;
    if (publish_is_for_service(gate, run) || !state_is_releasable(run_state(run))) {
        return true;
    }
    if (!bundle_read_stored(gate->pool, &(struct blobs){gate->store}, run, &policy, err)) {
        return false;
    }
    if (!publish_is_due(&policy, run)) {
        return true;
    }
    bool ok = take_up(&attempt, &as_policy, run->request.attempt_id, err) &&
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
    enum publication_state state = run_publication(attempt.run, target).state;
    /* Not every destination has a command to withdraw with. */
    bool is_removed_by_hand =
        state == PUBLICATION_THERE && !is_there && run_state(attempt.run) == STATE_ROLLED_BACK;
    enum action absence = is_removed_by_hand ? ACTION_RECALL : ACTION_PUBLISH_FAILED;
    if (state != PUBLICATION_UNKNOWN && !is_removed_by_hand) {
        return error_set(err, ERROR_CONFLICT,
                         "run %s has no publication to %s whose end is unknown",
                         attempt.run->request.run_id, target);
    }
    bool ok = is_there ? record_arrival(&attempt, target, NULL, reason, err)
                       : record(&attempt,
                                (struct outcome){absence, .reason = reason, .target = target}, err);
    *out = *attempt.run;
    return ok;
}

/* A later round's policy may have dropped the destination, or given its name to another place. */
static bool prepare_recall(struct attempt *attempt, const struct publication *publication,
                           struct publishing *out, struct error *err)
{
    struct evaluation *evaluation = &attempt->evaluation;
    struct run *run = attempt->run;
    struct publisher publisher;
    size_t rounds = run->rounds.count;
    run->rounds.count = (size_t)publication->round;
    evaluation->bundle.files = run_policy(run)->files;
    bool ok =
        bundle_read_stored(evaluation->pool, &evaluation->blobs, run, &evaluation->policy, err) &&
        find_publisher(attempt, publication->target, false, &publisher, err) &&
        publishing_prepare(evaluation, publisher, publication->address, out, err);
    run->rounds.count = rounds;
    return ok;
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
    /* Bytes that have expired, or are damaged, must not hold a recall up. Without them, though, a
     * check that compares would call absent what is there. */
    bool can_check =
        !publishing.publisher.bucket && publishing_copy_files(&publishing, &(struct error){0});
    if (can_check && publication->state == PUBLICATION_UNKNOWN &&
        check(attempt, &publishing, err)) {
        struct publication found = run_publication(attempt->run, publication->target);
        /*
         * What never arrived cannot be withdrawn, and another run's release may be there instead.
         */
        if (found.state == PUBLICATION_ABSENT) {
            return true;
        }
        pairs_set(attempt->evaluation.pool, &publishing.environment, "HOLDGATE_ADDRESS",
                  found.address);
    }
    struct publisher_result result =
        publishing.publisher.withdraw.count > 0
            ? publishing_run(&publishing, &publishing.publisher.withdraw)
            : (struct publisher_result){1, .problem = "it has no withdraw command"};
    outcome.action = result.exit_code == 0 ? ACTION_RECALL : ACTION_RECALL_FAILED;
    outcome.reason = result.exit_code == 0 ? "withdrawn" : result.problem;
    return record(attempt, outcome, err);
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
        ok = ok && (!publication_may_be_there(publication) || recall(&attempt, publication, err));
    }
    *out = *attempt.run;
    return ok;
}

void recall_add_publications(struct pool *pool, const struct run *run, struct recall *recall)
{
    struct publications all = run_publications(pool, run);
    LIST_EACH(publication, &all) {
        const char *place = publication->address ? publication->address : publication->target;
        if (publication_may_be_there(publication)) {
            LIST_ADD(pool, &recall->kept, pool_format(pool, "%s: %s", place, publication->reason));
        } else if (publication->state == PUBLICATION_RECALLED) {
            LIST_ADD(pool, &recall->removed, place);
        }
    }
}
