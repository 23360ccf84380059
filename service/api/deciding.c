/* What people decide about a run. */
#include "base/os/clock.h"
#include "base/text/text.h"
#include "quarantine/release/rollback.h"
#include "quarantine/review/review.h"
#include "report/boundary.h"
#include "report/json.h"
#include "service/api/reading.h"
#include "service/hosted/shelf.h"
#include "service/routes.h"
#include "service/work/clerks.h"
#include "store/ledger/ledger.h"

#define CANCEL_PATIENCE_MS (30 * SECOND_MS)

/* All that these requests can say. Each takes its own part of it. */
struct say {
    const char *decision;
    const char *reason;
    bool pilot;
    bool reconciled;
    int64_t round;
    const char *policy;
};

#define READ_SAY(exchange, fields, out, err) \
    exchange_read_body(exchange, &(struct codec)CODEC(struct say, fields), out, err)

bool api_boundary(struct exchange *exchange, struct error *err)
{
    struct run run;
    struct policy policy;
    if (!gate_load_for_approval(&exchange->gate, exchange->operand, &run, &policy, err)) {
        return false;
    }
    struct boundary boundary = boundary_of(&exchange->pool, &run.request, &policy);
    return reply_json(exchange, report_struct(&boundary_codec, &boundary));
}

bool api_approve(struct exchange *exchange, struct error *err)
{
    static const struct field fields[] = {FIELD(struct say, decision), FIELD(struct say, reason)};
    static const char *const decisions[] = {"approve", "refuse", NULL};
    struct say say;
    struct run run;
    struct policy policy;
    int decision = 0;
    return READ_SAY(exchange, fields, &say, err) &&
           choose_word("decision", say.decision ? say.decision : "", decisions, &decision, err) &&
           gate_load_for_approval(&exchange->gate, exchange->operand, &run, &policy, err) &&
           gate_approve(&exchange->gate, &run, decision == 0, say.reason, err) &&
           reply_run(exchange, &run);
}

bool api_review(struct exchange *exchange, struct error *err)
{
    static const struct field fields[] = {FIELD(struct say, decision), FIELD(struct say, reason),
                                          FIELD(struct say, pilot), FIELD(struct say, round)};
    struct say say;
    struct run run;
    if (!READ_SAY(exchange, fields, &say, err)) {
        return false;
    }
    struct review review = {.is_pilot = say.pilot, say.reason, say.round};
    return review_choose(&review, say.decision, err) &&
           gate_review(&exchange->gate, exchange->operand, &review, &run, err) &&
           reply_run(exchange, &run);
}

bool api_rollback(struct exchange *exchange, struct error *err)
{
    static const struct field fields[] = {FIELD(struct say, reason)};
    struct say say;
    struct run run;
    return READ_SAY(exchange, fields, &say, err) &&
           gate_rollback(&exchange->gate, exchange->operand, say.reason, &run, NULL, err) &&
           reply_run(exchange, &run);
}

static bool send_clerk(struct exchange *exchange, struct errand errand, struct error *err)
{
    const char *summary = NULL;
    errand.actor = exchange->caller.name;
    errand.project = exchange->caller.project;
    return clerk_send(exchange->service, &exchange->pool, errand, &summary, err);
}

bool api_reverify(struct exchange *exchange, struct error *err)
{
    static const struct field fields[] = {FIELD(struct say, policy)};
    struct service *service = exchange->service;
    struct errand errand = {ERRAND_REVERIFY};
    struct glance glance;
    struct say say;
    if (!READ_SAY(exchange, fields, &say, err) ||
        !ledger_glance(exchange->gate.store, &exchange->pool, exchange->operand, &glance, err) ||
        (say.policy &&
         !shelf_find(&exchange->pool, service->settings.policies, exchange->caller.project,
                     say.policy, &errand.policy_path, err))) {
        return false;
    }
    errand.attempt_id = glance.attempt_id;
    return exchange_take_turn(exchange, &service->reverify_turns, SECOND_MS, err) &&
           send_clerk(exchange, errand, err) &&
           reply_run_after(exchange, glance.attempt_id, (struct patience){0}, err);
}

static bool is_callers(const struct exchange *exchange, const struct run *run)
{
    return run->request.project && text_equal(run->request.actor, exchange->caller.name);
}

static bool check_may_cancel(const struct exchange *exchange, const struct run *run,
                             struct error *err)
{
    const struct token *caller = &exchange->caller;
    return is_callers(exchange, run) || caller->role == ROLE_REVIEWER ||
           caller->role == ROLE_ADMIN ||
           error_set(err, ERROR_FORBIDDEN,
                     "run %s is %s's, so only they or a reviewer may cancel it",
                     run->request.run_id, run->request.actor);
}

bool api_cancel(struct exchange *exchange, struct error *err)
{
    const struct gate *gate = &exchange->gate;
    struct run run;
    if (!exchange_read_body(exchange, &(struct codec){sizeof(struct say)}, &(struct say){0}, err) ||
        !ledger_load(gate->store, gate->pool, exchange->operand, &run, err) ||
        !check_may_cancel(exchange, &run, err) ||
        !gate_request_cancel(gate, run.request.attempt_id, &run, err)) {
        return false;
    }
    const char *attempt_id = run.request.attempt_id;
    bool has_owner = workspace_is_live(gate->store, attempt_id);
    return (has_owner || send_clerk(exchange, (struct errand){ERRAND_SETTLE}, err)) &&
           reply_run_after(exchange, attempt_id,
                           (struct patience){clock_monotonic_ms() + CANCEL_PATIENCE_MS}, err);
}

/* An attempt is its caller's. Were that somebody else, the maker could approve their own job. */
bool api_retry(struct exchange *exchange, struct error *err)
{
    static const struct field fields[] = {FIELD(struct say, reconciled)};
    struct gate *gate = &exchange->gate;
    struct say say;
    struct run run;
    if (!READ_SAY(exchange, fields, &say, err) ||
        !ledger_load(gate->store, gate->pool, exchange->operand, &run, err)) {
        return false;
    }
    if (!is_callers(exchange, &run)) {
        return error_set(err, ERROR_FORBIDDEN, "only whoever sent run %s here may retry it",
                         run.request.run_id);
    }
    gate->origin = run.request.origin;
    if (!exchange_take_place(exchange, err) ||
        !gate_retry(gate, run.request.attempt_id, say.reconciled, &run, err)) {
        return false;
    }
    exchange->status = MHD_HTTP_ACCEPTED;
    return reply_run(exchange, &run);
}
