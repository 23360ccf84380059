#include "quarantine/lifecycle/request.h"

#include "base/os/clock.h"
#include "base/text/path.h"
#include "base/text/text.h"
#include "quarantine/lifecycle/chain.h"
#include "quarantine/lifecycle/job_request.h"
#include "quarantine/verify/bundle.h"

#include <sys/utsname.h>

void request_stamp(struct evaluation *evaluation)
{
    struct request *request = &evaluation->run.request;
    struct utsname machine = {0};
    uname(&machine);
    job_request_bind_program(evaluation);
    request->created_at = clock_now_ms();
    request->retain_until = request->created_at + evaluation->policy.retention_ms;
    request->actor = evaluation->gate->caller.actor;
    request->origin = evaluation->gate->caller.origin;
    request->host = pool_text(evaluation->pool, machine.nodename);
    request->kernel = pool_format(evaluation->pool, "%s %s %s", machine.sysname, machine.release,
                                  machine.machine);
}

static bool take_input(struct evaluation *evaluation, struct intake *intake, const char *folder,
                       const char *input, struct error *err)
{
    struct source_record source;
    size_t before = intake->artifacts.count;
    if (!intake_input(intake, folder, input, &source, err)) {
        return false;
    }
    size_t count = intake->artifacts.count - before;
    evaluation_note_source(
        evaluation, source.name, source.path,
        &(struct artifacts){count > 0 ? &intake->artifacts.items[before] : NULL, count});
    return true;
}

static bool take_inputs(struct evaluation *evaluation, const struct order *order, struct error *err)
{
    struct intake intake = {evaluation->pool, &evaluation->blobs};
    bool ok = true;
    LIST_EACH(input, &evaluation->policy.job.inputs) {
        ok = ok && take_input(evaluation, &intake, evaluation->bundle.folder, *input, err);
    }
    size_t own_count = intake.artifacts.count;
    LIST_EACH(input, &order->inputs) {
        ok = ok && take_input(evaluation, &intake, "", *input, err);
    }
    LIST_EACH(from, &order->from) {
        ok = ok && chain_take(evaluation, &intake, from, err);
    }
    ok = ok &&
         (!order->stdin_path ||
          take_input(evaluation, &intake, "",
                     pool_format(evaluation->pool, STDIN_INPUT "=%s", order->stdin_path), err));
    ok = ok && (!order->delivered || intake_listed(&intake, &order->delivered->inputs, err));
    for (size_t i = own_count; i < intake.artifacts.count; i++) {
        LIST_ADD(evaluation->pool, &evaluation->callers_inputs, intake.artifacts.items[i]);
    }
    if (!ok || !intake_finish_inputs(&intake, err)) {
        return false;
    }
    LIST_EACH(download, &evaluation->policy.job.fetch) {
        if (artifacts_find(&intake.artifacts, download->name)) {
            return error_set(err, ERROR_INPUT, "an input and a download would both be named %s",
                             download->name);
        }
    }
    evaluation->run.request.inputs = intake.artifacts;
    return true;
}

/* The policy's word counts over the caller's. */
static bool classify(struct evaluation *evaluation, const struct order *order, struct error *err)
{
    struct request *request = &evaluation->run.request;
    LIST_EACH(pair, &order->classifications) {
        bool is_input = false;
        LIST_EACH(input, &request->inputs) {
            is_input |= path_is_within(input->path, pair->key);
        }
        if (!is_input || !text_is_name(pair->value, "-_.:/ ")) {
            return error_set(err, ERROR_USAGE,
                             "--classify takes an input's name and a word, not %s=%s", pair->key,
                             pair->value);
        }
        pairs_set(evaluation->pool, &request->classifications, pair->key, pair->value);
    }
    LIST_EACH(pair, &evaluation->policy.job.classifications) {
        pairs_set(evaluation->pool, &request->classifications, pair->key, pair->value);
    }
    return true;
}

bool request_freeze(struct evaluation *evaluation, const struct order *order, enum route route,
                    struct error *err)
{
    struct request *request = &evaluation->run.request;
    request->route = route;
    request->project = evaluation->gate->caller.project;
    request->labels = order->labels;
    request->skipped = evaluation->skipped = order->skipped;
    request->purpose = order->purpose;
    request->model = order->model;
    request->idempotency_key = order->idempotency_key;
    if (!bundle_gather(evaluation, order->policy_path, err) ||
        !take_inputs(evaluation, order, err) || !classify(evaluation, order, err) ||
        (route == ROUTE_LOCAL_RUN && !job_request_freeze(evaluation, order, err))) {
        return false;
    }
    request->policy = evaluation->bundle;
    request->sha256 = request_digest(request);
    request_stamp(evaluation);
    return true;
}
