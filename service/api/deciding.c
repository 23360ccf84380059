/* What people decide about a run. */
#include "base/os/clock.h"
#include "base/text/text.h"
#include "quarantine/maintenance/gc.h"
#include "quarantine/release/publish.h"
#include "quarantine/review/review.h"
#include "report/boundary.h"
#include "report/json.h"
#include "service/api/reading.h"
#include "service/hosted/policy_folder.h"
#include "service/routes.h"
#include "service/work/workers.h"
#include "store/ledger/ledger.h"

#define CANCEL_TIMEOUT_MS (30 * SECOND_MS)

/* All that these requests can say. Each takes its own part of it. */
struct request_body {
    const char *decision;
    const char *reason;
    const char *destination;
    bool remove;
    bool pilot;
    bool reconciled;
    int64_t round;
    const char *policy;
    const char *actor;
    int64_t version;
};

/* What the caller was shown, to which the decision is bound. */
#define SHOWN FIELD(struct request_body, version), FIELD(struct request_body, actor)

static bool read_body(struct exchange *exchange, const struct codec *codec,
                      struct request_body *out, struct error *err)
{
    if (!exchange_read_body(exchange, codec, out, err)) {
        return false;
    }
    exchange->gate.caller.shown_actor = out->actor;
    exchange->gate.caller.shown_version = out->version;
    return true;
}

#define READ_BODY(exchange, fields, out, err) \
    read_body(exchange, &(struct codec)CODEC(struct request_body, fields), out, err)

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
    static const struct field fields[] = {FIELD(struct request_body, decision),
                                          FIELD(struct request_body, reason), SHOWN};
    struct request_body body;
    struct run run;
    struct policy policy;
    int decision = 0;
    return READ_BODY(exchange, fields, &body, err) &&
           choose_word("decision", body.decision ? body.decision : "", approval_choice_names,
                       &decision, err) &&
           gate_load_for_approval(&exchange->gate, exchange->operand, &run, &policy, err) &&
           gate_approve(&exchange->gate, &run, (enum approval_choice)decision, body.reason, err) &&
           reply_run(exchange, &run);
}

bool api_review(struct exchange *exchange, struct error *err)
{
    static const struct field fields[] = {
        FIELD(struct request_body, decision), FIELD(struct request_body, reason),
        FIELD(struct request_body, pilot), FIELD(struct request_body, round), SHOWN};
    struct request_body body;
    struct run run;
    if (!READ_BODY(exchange, fields, &body, err)) {
        return false;
    }
    struct review review = {.is_pilot = body.pilot, body.reason, body.round};
    return review_choose(&review, body.decision, err) &&
           gate_review(&exchange->gate, exchange->operand, &review, &run, err) &&
           reply_run(exchange, &run);
}

static bool run_in_worker(struct exchange *exchange, struct task task, struct error *err)
{
    const char *summary = NULL;
    task.caller = exchange->gate.caller;
    return worker_run_task(exchange->service, &exchange->pool, task, &summary, err);
}

/* For work that may take long. */
static bool reply_after_task(struct exchange *exchange, struct task task, struct error *err)
{
    struct run_status status;
    if (!gate_status(&exchange->gate, &exchange->pool, exchange->operand, &status, err)) {
        return false;
    }
    task.attempt_id = status.attempt_id;
    return exchange_acquire_slot(exchange, &exchange->service->reverify_turns, SECOND_MS, err) &&
           run_in_worker(exchange, task, err) &&
           reply_run_after(exchange, status.attempt_id, (struct wait_options){0}, err);
}

bool api_publish(struct exchange *exchange, struct error *err)
{
    static const struct field fields[] = {FIELD(struct request_body, destination)};
    struct request_body body;
    return READ_BODY(exchange, fields, &body, err) &&
           reply_after_task(
               exchange,
               (struct task){TASK_PUBLISH, .target = body.destination ? body.destination : ""},
               err);
}

bool api_settle(struct exchange *exchange, struct error *err)
{
    static const struct field fields[] = {FIELD(struct request_body, destination),
                                          FIELD(struct request_body, decision),
                                          FIELD(struct request_body, reason), SHOWN};
    struct request_body body;
    struct run run;
    return READ_BODY(exchange, fields, &body, err) &&
           gate_settle(&exchange->gate, exchange->operand, body.destination ? body.destination : "",
                       body.decision ? body.decision : "", body.reason, &run, err) &&
           reply_run(exchange, &run);
}

bool api_rollback(struct exchange *exchange, struct error *err)
{
    static const struct field fields[] = {FIELD(struct request_body, reason),
                                          FIELD(struct request_body, remove), SHOWN};
    struct request_body body;
    struct run run;
    return READ_BODY(exchange, fields, &body, err) &&
           gate_rollback(&exchange->gate, exchange->operand, body.reason, &run, NULL, err) &&
           (body.remove ? reply_after_task(exchange, (struct task){TASK_RECALL}, err)
                        : reply_run(exchange, &run));
}

bool api_expire(struct exchange *exchange, struct error *err)
{
    static const struct field fields[] = {FIELD(struct request_body, reason)};
    struct request_body body;
    struct run run;
    if (!READ_BODY(exchange, fields, &body, err) ||
        !gc_expire(&exchange->gate, exchange->operand, body.reason, &run, err)) {
        return false;
    }
    notifier_signal(&exchange->service->has_garbage);
    return reply_run(exchange, &run);
}

bool api_reverify(struct exchange *exchange, struct error *err)
{
    static const struct field fields[] = {FIELD(struct request_body, policy), SHOWN};
    struct service *service = exchange->service;
    struct task task = {TASK_REVERIFY};
    struct request_body body;
    return READ_BODY(exchange, fields, &body, err) &&
           (!body.policy ||
            policy_folder_find(&exchange->pool, service->settings.policies,
                               exchange->caller.project, body.policy, &task.policy_path, err)) &&
           reply_after_task(exchange, task, err);
}

bool api_cancel(struct exchange *exchange, struct error *err)
{
    const struct gate *gate = &exchange->gate;
    struct run run;
    if (!exchange_read_body(exchange, &(struct codec){sizeof(struct request_body)},
                            &(struct request_body){0}, err) ||
        !gate_request_cancel(gate, exchange->operand, &run, err)) {
        return false;
    }
    const char *attempt_id = run.request.attempt_id;
    bool has_owner = lease_is_held(gate->store->ledger, attempt_id);
    return (has_owner || run_in_worker(exchange, (struct task){TASK_RECOVER}, err)) &&
           reply_run_after(exchange, attempt_id,
                           (struct wait_options){clock_monotonic_ms() + CANCEL_TIMEOUT_MS}, err);
}

bool api_retry(struct exchange *exchange, struct error *err)
{
    static const struct field fields[] = {FIELD(struct request_body, reconciled)};
    struct request_body body;
    struct run run;
    if (!READ_BODY(exchange, fields, &body, err) || !exchange_reserve_queue_slot(exchange, err) ||
        !gate_retry(&exchange->gate, exchange->operand, body.reconciled, &run, err)) {
        return false;
    }
    exchange->status = MHD_HTTP_ACCEPTED;
    return reply_run(exchange, &run);
}
