/* For each state: who acts next, on what evidence, and with which command. */
#include "quarantine/review/summary.h"

#include "base/os/clock.h"
#include "quarantine/job/credentials.h"
#include "store/records/publication.h"

static const struct field recovery_fields[] = {
    FIELD(struct recovery, owner),         FIELD(struct recovery, evidence),
    FIELD(struct recovery, action),        FIELD(struct recovery, next_command),
    FIELD(struct recovery, retry_is_safe),
};
const struct codec recovery_codec = CODEC(struct recovery, recovery_fields);

// clang-format off
static const struct advice {
    const char *owner;
    const char *action;
    const char *command;
    const char *arguments; /* after the run's id */
} advice[STATE_COUNT] = {
    [STATE_DRAFT] = {"submitter", "start it when it is wanted", "start"},
    [STATE_AWAITING_APPROVAL] = {"approver", "read what it may do, then approve or refuse it", "approve"},
    [STATE_APPROVED] = {"submitter", "start it before the approval expires", "start"},
    [STATE_BLOCKED] = {"operator", "fix the cause, then try again", "retry"},
    [STATE_RUNNING] = {"holdgate", "wait for the job", "wait"},
    [STATE_CANCEL_REQUESTED] = {"holdgate", "wait for the job's processes to end", "wait"},
    [STATE_ARTIFACT_PENDING] = {"holdgate", "wait for the checks", "wait"},
    [STATE_CANCELLED] = {"submitter", "run it again if it is still wanted", "retry"},
    [STATE_TIMED_OUT] = {"submitter", "make the job faster, or raise job.limits.wall", "logs"},
    [STATE_KILLED] = {"submitter", "fix the job, or raise the limit that it met", "logs"},
    [STATE_FAILED] = {"submitter", "read the logs, and fix the job", "logs"},
    [STATE_PARTIAL] = {"submitter", "read the logs, and fix the job; its output cannot be released", "logs"},
    [STATE_UNKNOWN] = {"operator", "find out why the supervisor stopped, then try again", "retry"},
    [STATE_ARTIFACT_REJECTED] = {"submitter", "fix what was found, and make a new run", "show", " --all"},
    [STATE_SUCCEEDED_UNVERIFIED] = {"reviewer", "judge what the checks could not, or fix the cause and reverify", "review", " accept|reject|defer --reason TEXT"},
    [STATE_VERIFIED] = {NULL, "release it", "release", " --to DIR"},
    [STATE_MANUAL] = {NULL, "release it", "release", " --to DIR"},
    [STATE_ROLLED_BACK] = {"submitter", "replace what was released with a new run", "show", " --all"},
};
// clang-format on

static bool has_leaked_a_secret(const struct run *run)
{
    LIST_EACH(artifact, &run->artifacts) {
        if (artifact->purged) {
            return true;
        }
    }
    return false;
}

/* These go before whatever the state calls for. */
static const char *urgent_action(struct pool *pool, const struct run *run)
{
    struct texts outstanding = credentials_outstanding(pool, run);
    if (outstanding.count > 0) {
        return pool_format(pool, "revoke %s by hand, since the revoke command failed",
                           texts_join(pool, &outstanding, " and "));
    }
    if (has_leaked_a_secret(run)) {
        return "rotate the secret that the job wrote out";
    }
    bool is_final = state_is_releasable(run_state(run));
    return !is_final && run_may_have_remote_effects(run)
               ? "reconcile what it may have changed on remote systems"
               : NULL;
}

/* The commonest first slip. */
static const char *input_named_bare(const struct request *request)
{
    LIST_EACH(word, &request->command) {
        if (artifacts_find(&request->inputs, *word)) {
            return *word;
        }
    }
    return NULL;
}

static const char *evidence_for(struct pool *pool, const struct transition *now)
{
    return now->reason ? now->reason
                       : pool_format(pool, "it has been %s since %s", state_names[now->state],
                                     time_format(now->time).text);
}

static const char *forbidden_call(const struct receipt *receipt)
{
    LIST_EACH(denial, &receipt->denials) {
        if (denial->forbidden) {
            return denial->syscall;
        }
    }
    return NULL;
}

/* The receipt may show a cause that the state's own advice would miss. */
static struct advice advice_on_job(struct pool *pool, const struct run *run, struct advice usual)
{
    enum {
        SHELL_FOUND_NO_COMMAND = 127
    };
    const struct receipt *receipt = &run->receipt;
    enum state state = run_state(run);
    if (state == STATE_BLOCKED && receipt->program) {
        const char *fix = receipt->remedy ? receipt->remedy : "correct the command";
        return (struct advice){"submitter", pool_format(pool, "%s; then make a new run", fix),
                               "show"};
    }
    /* Passing the log's limit stops nothing. */
    bool met_a_limit =
        receipt->limits_hit.count > (texts_have(&receipt->limits_hit, "log") ? 1U : 0U);
    if (state == STATE_KILLED && receipt->end == END_SIGNALLED && !met_a_limit) {
        usual.action = "read the logs, and fix the job: a signal ended it, and no limit did";
    } else if (state == STATE_FAILED && receipt->exit_code == SHELL_FOUND_NO_COMMAND) {
        usual.action = "read the logs: status 127 usually means a command that is mistyped, or "
                       "that needs job.mounts or job.image";
    } else if (state == STATE_ARTIFACT_REJECTED && forbidden_call(receipt)) {
        usual.action = pool_format(
            pool, "%s; if the program only tries %s and does without it, see job.tolerate",
            usual.action, forbidden_call(receipt));
    }
    return usual;
}

static const char *missed_destination(struct pool *pool, const struct run *run)
{
    struct publications all = run_publications(pool, run);
    LIST_EACH(publication, &all) {
        if (publication->was_automatic && publication->state == PUBLICATION_ABSENT) {
            return publication->target;
        }
    }
    return NULL;
}

/* The state's advice, unless something else about the run calls for other. */
static struct advice advice_for(struct pool *pool, const struct run *run)
{
    enum state state = run_state(run);
    struct advice usual = advice[state];
    bool was_released = run_may_be_out(run);
    usual.action = run->receipt.remedy ? run->receipt.remedy : usual.action;
    if (run_awaits_service(run)) {
        return (struct advice){"holdgate", "wait for the service to start it", "wait"};
    }
    if (run_was_refused(run)) {
        return (struct advice){"submitter",
                               run->approval.wants_changes
                                   ? "edit the job as the approver asks, and make a new run"
                                   : "answer the reason for the refusal in a new run",
                               "show"};
    }
    const char *missed = missed_destination(pool, run);
    if (state_is_releasable(state) && was_released && !missed) {
        return (struct advice){0};
    }
    if (state_is_releasable(state) && run_is_stale(run)) {
        return (struct advice){"reviewer", "run the checks again: they are too old for a release",
                               "reverify"};
    }
    if (state_is_releasable(state) && missed) {
        return (struct advice){"operator", "fix what kept it from being published, and try again",
                               "release", pool_format(pool, " --publish %s", missed)};
    }
    if (state == STATE_SUCCEEDED_UNVERIFIED && !run_was_inspected(run)) {
        return (struct advice){"operator", "run the checks again, since they were cut short",
                               "reverify"};
    }
    if (state == STATE_ARTIFACT_REJECTED && was_released) {
        bool is_out_of_reach = run->request.project && run_publications(pool, run).count == 0;
        return (struct advice){"operator", "withdraw it: it was released before this was found",
                               "rollback",
                               is_out_of_reach ? " --reason TEXT" : " --reason TEXT --remove"};
    }
    if (state == STATE_FAILED && input_named_bare(&run->request)) {
        usual.action = pool_format(pool, "%s; it starts in /out, and its input is /in/%s",
                                   usual.action, input_named_bare(&run->request));
    } else if (run->request.route != ROUTE_LOCAL_RUN && run_ended_badly(run) &&
               state_has_ended(state)) {
        return (struct advice){usual.owner,
                               "run the job again where it ran, and submit its new output", "show",
                               " --all"};
    }
    return advice_on_job(pool, run, usual);
}

struct recovery recovery_for(struct pool *pool, const struct run *run)
{
    bool has_ended = state_has_ended(run_state(run));
    struct advice next = advice_for(pool, run);
    if (run->expiry.time != 0 && next.action) {
        next = (struct advice){"submitter",
                               "its bytes have expired, so make a new run if it is still wanted",
                               "show", " --all"};
    }
    const char *urgent = has_ended ? urgent_action(pool, run) : NULL;
    if (urgent) {
        next.owner = "operator";
        next.action = next.action ? pool_format(pool, "%s; then %s", urgent, next.action) : urgent;
    }
    return (struct recovery){
        .owner = next.owner,
        .evidence = evidence_for(pool, LIST_LAST(&run->history)),
        .action = next.action,
        .next_command = next.command
                            ? pool_format(pool, "holdgate %s %s%s", next.command,
                                          run->request.run_id, next.arguments ? next.arguments : "")
                            : NULL,
        .retry_is_safe = has_ended && !run_may_have_remote_effects(run),
    };
}
