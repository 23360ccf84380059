#include "quarantine/lifecycle/request.h"

#include "base/os/clock.h"
#include "quarantine/intake/intake.h"
#include "quarantine/verify/bundle.h"
#include "runner/limits.h"

#include <sys/utsname.h>

#define DEFAULT_JOB_WALL_MS HOUR_MS

void request_stamp(struct evaluation *evaluation)
{
    struct request *request = &evaluation->run.request;
    struct utsname machine = {0};
    uname(&machine);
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
    LIST_EACH(input, &order->inputs) {
        ok = ok && take_input(evaluation, &intake, "", *input, err);
    }
    ok = ok && (!order->delivered || intake_listed(&intake, &order->delivered->inputs, err));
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

static bool choose_command(struct evaluation *evaluation, const struct order *order,
                           struct error *err)
{
    const struct texts *fixed = &evaluation->policy.job.command;
    struct request *request = &evaluation->run.request;
    request->command = fixed->count > 0 ? *fixed : order->command;
    request->limits = limits_with_defaults(evaluation->policy.job.limits, DEFAULT_JOB_WALL_MS);
    request->has_network = evaluation->policy.job.network.count > 0;
    request->image = evaluation->policy.job.image.sha256;
    LIST_EACH(download, &evaluation->policy.job.fetch) {
        LIST_ADD(evaluation->pool, &request->downloads,
                 (struct download_record){download->name, download->sha256});
    }
    if (request->command.count == 0 && !digest_is_set(&request->image)) {
        error_record(err, ERROR_USAGE, "there is no command to run");
        return error_advise(err, "put it after --, or in the policy as job.command");
    }
    return order->command.count == 0 || texts_equal(&order->command, &request->command) ||
           error_set(err, ERROR_USAGE, "the policy fixes the command as: %s",
                     texts_join(evaluation->pool, fixed, " "));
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
    if ((route == ROUTE_LOCAL_RUN && !choose_command(evaluation, order, err)) ||
        !bundle_gather(evaluation, order->policy_path, err) ||
        !take_inputs(evaluation, order, err)) {
        return false;
    }
    request->policy = evaluation->bundle;
    request->sha256 = request_digest(request);
    request_stamp(evaluation);
    return true;
}
