/* Moving artifacts through a service's gate. */
#include "cli/client/remote.h"

#include "base/os/clock.h"
#include "base/os/fd.h"
#include "base/os/interrupt.h"
#include "base/text/path.h"
#include "base/text/text.h"
#include "cli/client/transfer.h"
#include "cli/text_report.h"

#include <inttypes.h>
#include <limits.h>
#include <sys/utsname.h>
#include <unistd.h>

/* Shorter than the time after which proxies commonly give up on a silent reply. */
#define LONG_POLL_MS (25 * SECOND_MS)

static bool open_staging(struct remote *remote, struct error *err)
{
    char name[17];
    random_hex(name, sizeof(name) - 1);
    interrupt_arm();
    workspace_remove(&remote->workspace);
    return workspace_create(NULL, remote->call->pool, name, &remote->workspace, err);
}

static bool await(struct remote *remote, struct wait_options wait, struct error *err)
{
    const struct run *run = &remote->run;
    struct pool *pool = remote->call->pool;
    remote->client.deadline_ms = wait.deadline_ms;
    while (wait_goes_on(wait, run_state(run),
                        state_is_active(run_state(run)) || run_awaits_service(run))) {
        AUTO_CALL call = {client_run_path(&remote->client, run->request.attempt_id, "")};
        int64_t wait_ms = MIN(LONG_POLL_MS, clock_ms_until(wait.deadline_ms));
        pairs_set(pool, &call.query, "wait", pool_format(pool, "%" PRId64 "ms", wait_ms));
        pairs_set(pool, &call.query, "until", wait.is_for_people ? "reviewed" : "checked");
        bool ok = remote_call_for_run(remote, &call, err);
        if (!ok && (err->code != ERROR_BUSY || clock_ms_until(wait.deadline_ms) > 0)) {
            return error_wrap(err, "run %s", run->request.run_id);
        }
    }
    remote->client.deadline_ms = NO_DEADLINE;
    return true;
}

static json_t *describe_place(struct pool *pool, const char *folder)
{
    struct utsname machine = {0};
    char here[PATH_MAX];
    uname(&machine);
    folder = path_normalize(pool, path_join(pool, getcwd(here, sizeof(here)) ? here : "", folder));
    return json_pack("{s:s*, s:o}", "host",
                     text_is_name(machine.nodename, "-_.") ? machine.nodename : NULL, "folder",
                     json_from_text(folder));
}

static bool release(struct remote *remote, struct error *err)
{
    const struct gate *gate = &remote->call->gate;
    const struct release_target *destination = &remote->call->arguments.order.destination;
    const struct run *run = &remote->run;
    AUTO_CALL call = {client_run_path(&remote->client, run->request.attempt_id, "/release"),
                      .body = describe_place(gate->pool, destination->path), .may_repeat = true};
    /* A run that may not be released says so first, as it does on the service's own machine. */
    return (!state_is_releasable(run_state(run)) ||
            release_check_target(gate, destination, &run->artifacts, err)) &&
           open_staging(remote, err) && remote_call_for_run(remote, &call, err) &&
           transfer_fetch(&remote->client, &remote->blobs, run, err) &&
           release_copy_out(gate, &remote->blobs, &run->artifacts, destination, err);
}

static bool release_and_show(struct remote *remote, struct error *err)
{
    struct invocation *call = remote->call;
    if (call->arguments.order.destination.path && state_is_releasable(run_state(&remote->run)) &&
        !release(remote, err)) {
        return fail_to_release(call, &remote->run, err);
    }
    show_run(call, &remote->run);
    call->exit_code = exit_code_after_wait(call, &remote->run);
    return true;
}

static bool send_order(struct remote *remote, bool is_job, struct error *err)
{
    const struct gate *gate = &remote->call->gate;
    const struct order *order = &remote->call->arguments.order;
    AUTO_CALL call = {is_job ? "/v1/jobs" : "/v1/runs", .idempotency_key = order->idempotency_key};
    pairs_set(gate->pool, &call.query, "policy", order->policy_path);
    /* With a key, the folder may hold this run's release already. */
    bool ok = arguments_check_awaiting(&remote->call->arguments, err) &&
              (is_job && !order->idempotency_key
                   ? release_check_target(gate, &order->destination, NULL, err)
                   : release_check_path(gate, &order->destination, err)) &&
              open_staging(remote, err) &&
              transfer_pack(&remote->client, gate, &remote->blobs, order, &call, err) &&
              remote_call_for_run(remote, &call, err);
    workspace_remove(&remote->workspace);
    return ok;
}

/* Ctrl-C cancels the run, as it does one that is made here. */
static bool see_through(struct remote *remote, bool is_job, struct error *err)
{
    const struct arguments *arguments = &remote->call->arguments;
    if (!await(remote, (struct wait_options){NO_DEADLINE}, err)) {
        interrupt_clear();
        if (err->code != ERROR_CANCELLED ||
            !remote_ask(remote, remote->run.request.attempt_id, "/cancel", json_object(), err)) {
            return false;
        }
    }
    if (!await(remote, arguments_wait_options(arguments), err)) {
        return false;
    }
    bool echoes =
        is_job && !arguments->is_quiet && remote->run.has_receipt && remote->run.expiry.time == 0;
    return (!echoes || remote_print_logs(remote, stderr, err)) && release_and_show(remote, err);
}

bool remote_run(struct remote *remote, struct error *err)
{
    struct arguments *arguments = &remote->call->arguments;
    arguments->order.command = arguments->operands;
    return send_order(remote, true, err) && see_through(remote, true, err);
}

bool remote_submit(struct remote *remote, struct error *err)
{
    return send_order(remote, false, err) && see_through(remote, false, err);
}

bool remote_retry(struct remote *remote, struct error *err)
{
    const struct arguments *arguments = &remote->call->arguments;
    const char *name = arguments->operands.items[0];
    return release_check_target(&remote->call->gate, &arguments->order.destination, NULL, err) &&
           (remote_ask(remote, name, "/retry",
                       json_pack("{s:b}", "reconciled", arguments->is_reconciled), err) ||
            remote_fail_by_state(remote, name, err)) &&
           see_through(remote, true, err);
}

bool remote_wait(struct remote *remote, struct error *err)
{
    const struct arguments *arguments = &remote->call->arguments;
    struct wait_options wait = arguments_wait_options(arguments);
    return release_check_path(&remote->call->gate, &arguments->order.destination, err) &&
           remote_ask(remote, arguments->operands.items[0], "", NULL, err) &&
           await(remote, wait, err) && release_and_show(remote, err);
}

bool remote_release(struct remote *remote, struct error *err)
{
    const char *name = remote->call->arguments.operands.items[0];
    if (!remote->call->arguments.order.destination.path) {
        return error_set(err, ERROR_USAGE, "release needs --to DIR");
    }
    if (!remote_ask(remote, name, "", NULL, err) || !release(remote, err)) {
        return remote_fail_by_state(remote, name, err);
    }
    show_run(remote->call, &remote->run);
    return true;
}
