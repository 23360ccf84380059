/* Moving artifacts through a service's gate. */
#include "cli/client/remote.h"

#include "base/os/clock.h"
#include "base/os/fd.h"
#include "base/os/interrupt.h"
#include "base/text/path.h"
#include "base/text/text.h"
#include "cli/client/transfer.h"
#include "cli/following.h"
#include "quarantine/release/publisher.h"
#include "quarantine/release/release.h"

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
    return workspace_create(NULL, remote->client.pool, name, &remote->workspace, err);
}

static bool await(struct remote *remote, struct wait_options wait, struct run *run,
                  struct error *err)
{
    struct pool *pool = remote->client.pool;
    remote->client.deadline_ms = wait.deadline_ms;
    while (wait_goes_on(wait, run_state(run),
                        state_is_active(run_state(run)) || run_awaits_service(run) ||
                            remote->has_more_to_come)) {
        AUTO_CALL call = {client_run_path(&remote->client, run->request.attempt_id, "")};
        int64_t wait_ms = MIN(LONG_POLL_MS, clock_ms_until(wait.deadline_ms));
        pairs_set(pool, &call.query, "wait", pool_format(pool, "%" PRId64 "ms", wait_ms));
        pairs_set(pool, &call.query, "until", wait.is_for_people ? "reviewed" : "checked");
        bool ok = remote_call_for_run(remote, &call, run, err);
        if (!ok && (err->code != ERROR_BUSY || clock_ms_until(wait.deadline_ms) > 0)) {
            return error_wrap(err, "run %s", run->request.run_id);
        }
    }
    remote->client.deadline_ms = NO_DEADLINE;
    return true;
}

bool remote_await_publishing(struct remote *remote, struct run *run, struct error *err)
{
    return !remote->has_more_to_come || await(remote, (struct wait_options){NO_DEADLINE}, run, err);
}

static json_t *describe_place(struct pool *pool, const char *folder)
{
    struct utsname machine = {0};
    char here[PATH_MAX];
    uname(&machine);
    folder =
        text_starts_with(folder, S3_SCHEME)
            ? folder
            : path_normalize(pool, path_join(pool, getcwd(here, sizeof(here)) ? here : "", folder));
    return json_pack("{s:s*, s:o}", "host",
                     text_is_name(machine.nodename, "-_.") ? machine.nodename : NULL, "folder",
                     json_from_text(folder));
}

/* With this machine's credentials. To the service it is a folder here, so it is recorded as one:
 * before the files come, and only once the bucket has been found ready for them. */
static bool release_to_bucket(struct invocation *call, struct run *run, struct error *err)
{
    const struct release_target *target = &call->arguments.order.destination;
    struct remote *remote = call->remote;
    AUTO_EVALUATION here = {0};
    struct publisher publisher;
    struct publishing publishing;
    if (!publisher_for_bucket(call->pool, target->path, target->may_replace, &publisher, err) ||
        !evaluation_open(&here, &call->gate, err)) {
        return false;
    }
    AUTO_CALL request = {client_run_path(&remote->client, run->request.attempt_id, "/release"),
                         .body = describe_place(call->pool, publisher.name), .may_repeat = true};
    here.run = *run;
    if ((state_is_releasable(run_state(run)) &&
         !(publishing_prepare(&here, publisher, NULL, &publishing, err) &&
           publishing_probe(&publishing, err))) ||
        !remote_call_for_run(remote, &request, run, err)) {
        return false;
    }
    here.run = *run;
    if (!transfer_fetch(&remote->client, &here.blobs, run, err) ||
        !publishing_prepare(&here, publisher, NULL, &publishing, err) ||
        !publishing_copy_files(&publishing, err)) {
        return false;
    }
    struct publisher_result result = publishing_run(&publishing, &publisher.publish);
    return result.exit_code == 0 ||
           error_set(err, ERROR_SYSTEM, "cannot publish to %s: %s", publisher.name, result.problem);
}

bool remote_release(struct invocation *call, const char *name, struct run *out, struct error *err)
{
    struct remote *remote = call->remote;
    const struct release_target *target = &call->arguments.order.destination;
    if (!remote_ask(remote, name, "", NULL, out, err)) {
        return false;
    }
    if (text_starts_with(target->path, S3_SCHEME)) {
        return release_to_bucket(call, out, err);
    }
    AUTO_CALL request = {client_run_path(&remote->client, out->request.attempt_id, "/release"),
                         .body = describe_place(call->pool, target->path), .may_repeat = true};
    /* A run that may not be released says so first, as it does on the service's own machine. */
    struct artifacts files = run_released_files(call->pool, out);
    if ((state_is_releasable(run_state(out)) &&
         !release_check_target(&call->gate, target, &files, err)) ||
        !open_staging(remote, err) || !remote_call_for_run(remote, &request, out, err)) {
        return false;
    }
    files = run_released_files(call->pool, out);
    return transfer_fetch(&remote->client, &remote->blobs, out, err) &&
           release_copy_out(&call->gate, &remote->blobs, &files, target, err);
}

static bool send_order(struct invocation *call, bool is_job, struct run *out, struct error *err)
{
    struct remote *remote = call->remote;
    const struct gate *gate = &call->gate;
    const struct order *order = &call->arguments.order;
    AUTO_CALL request = {is_job ? "/v1/jobs" : "/v1/runs",
                         .idempotency_key = order->idempotency_key};
    pairs_set(call->pool, &request.query, "policy", order->policy_path);
    /* With a key, the folder may hold this run's release already. */
    bool ok = (is_job && !order->idempotency_key
                   ? release_check_target(gate, &order->destination, NULL, err)
                   : release_check_path(gate, &order->destination, err)) &&
              open_staging(remote, err) &&
              transfer_pack(&remote->client, gate, &remote->blobs, order, &request, err) &&
              remote_call_for_run(remote, &request, out, err);
    workspace_remove(&remote->workspace);
    return ok;
}

/* Ctrl-C cancels the run, and a job's output is shown, as for one that is made here. */
static bool see_through(struct invocation *call, bool is_job, struct run *run, struct error *err)
{
    const struct wait_options to_the_end = {NO_DEADLINE};
    bool echoes = is_job && !call->arguments.is_quiet && run->expiry.time == 0;
    /* A lost log bars no release. */
    bool is_interrupted =
        echoes && !follow_logs(call, run, stderr, err) && err->code == ERROR_CANCELLED;
    if (!is_interrupted && await(call->remote, to_the_end, run, err)) {
        return true;
    }
    interrupt_clear();
    return err->code == ERROR_CANCELLED &&
           remote_operations.cancel(call, run->request.attempt_id, run, err) &&
           await(call->remote, to_the_end, run, err);
}

bool remote_make(struct invocation *call, bool is_job, struct run *out, struct error *err)
{
    return send_order(call, is_job, out, err) && see_through(call, is_job, out, err);
}

bool remote_retry(struct invocation *call, const char *name, struct run *out, struct error *err)
{
    return remote_ask(call->remote, name, "/retry",
                      json_pack("{s:b}", "reconciled", call->arguments.is_reconciled), out, err) &&
           see_through(call, true, out, err);
}

bool remote_wait(struct invocation *call, const char *name, struct run *out, struct error *err)
{
    struct wait_options wait = arguments_wait_options(&call->arguments);
    return (!name || remote_ask(call->remote, name, "", NULL, out, err)) &&
           await(call->remote, wait, out, err);
}
