#include "cli/mcp/calls.h"

#include "base/os/clock.h"
#include "base/os/fd.h"
#include "base/os/folder.h"
#include "base/os/progress.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define HEARTBEAT_MS (2 * SECOND_MS)

static const char *scratch_of(struct pool *pool, const struct calls *calls, pid_t pid)
{
    return pool_format(pool, "%s/call-%d", calls->folder, pid);
}

/* Standard input and output are the client's, and nothing that a call starts may touch them. */
static bool detach(pid_t server, struct error *err)
{
    AUTO_CLOSE int null_fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
    sigset_t none;
    sigemptyset(&none);
    progress_listen(NULL);
    signal(SIGTERM, SIG_DFL);
    return (null_fd >= 0 && dup2(null_fd, STDIN_FILENO) >= 0 &&
            dup2(STDERR_FILENO, STDOUT_FILENO) >= 0 && prctl(PR_SET_PDEATHSIG, SIGTERM) == 0 &&
            getppid() == server && sigprocmask(SIG_SETMASK, &none, NULL) == 0) ||
           error_errno(err, "cannot set up the call's process");
}

static _Noreturn void work(const struct calls *calls, const struct tool *tool,
                           const struct pending_call *pending, pid_t server)
{
    struct tool_call use = {calls->call, tool, scratch_of(calls->call->pool, calls, getpid()),
                            calls->folder};
    struct error err;
    json_t *result =
        detach(server, &err)
            ? tool_carry_out(&use, json_object_get(pending->request.params, "arguments"))
            : tool_failure(&err);
    bool is_written = json_dumpfd(result, pending->result_fd, JSON_COMPACT) == 0;
    json_decref(result);
    exit(is_written ? EXIT_DONE : EXIT_BROKEN);
}

static bool start(struct calls *calls, const struct tool *tool, const struct rpc_request *request,
                  struct error *err)
{
    if (calls->count == MOST_CALLS) {
        error_record(err, ERROR_BUSY, "%d calls are at work already", MOST_CALLS);
        return error_advise(err, "call again when one of them has ended");
    }
    struct pending_call *place = calls->pending;
    while (place->pid != 0) {
        place++;
    }
    pid_t server = getpid();
    int64_t now = clock_monotonic_ms();
    struct pending_call pending = {0, memfd_create("result", MFD_CLOEXEC), *request, now, now};
    if (pending.result_fd < 0 || (pending.pid = fork()) < 0) {
        fd_close(&pending.result_fd);
        return error_errno(err, "cannot start a process for the call");
    }
    if (pending.pid == 0) {
        work(calls, tool, &pending, server);
    }
    json_incref(request->id);
    json_incref(request->params);
    *place = pending;
    calls->count++;
    return true;
}

void calls_start(struct calls *calls, const struct tool *tool, const struct rpc_request *request)
{
    struct error err;
    if (!start(calls, tool, request, &err)) {
        rpc_answer(request, tool_failure(&err));
    }
}

static json_t *result_of(const struct pending_call *pending)
{
    struct error err;
    json_t *result = lseek(pending->result_fd, 0, SEEK_SET) == 0
                         ? json_loadfd(pending->result_fd, 0, NULL)
                         : NULL;
    error_record(&err, ERROR_SYSTEM, "the call's process died before it had answered");
    error_record_remedy(&err, "a job may have run in part; tell the operator if it happens again");
    return result ? result : tool_failure(&err);
}

void calls_collect(struct calls *calls)
{
    for (struct pending_call *each = calls->pending; each < calls->pending + MOST_CALLS; each++) {
        if (each->pid == 0 || waitpid(each->pid, NULL, WNOHANG) == 0) {
            continue;
        }
        AUTO_POOL pool = {0};
        tree_remove(AT_FDCWD, scratch_of(&pool, calls, each->pid));
        if (!each->is_cancelled) {
            rpc_answer(&each->request, result_of(each));
        }
        fd_close(&each->result_fd);
        json_decref(each->request.id);
        json_decref(each->request.params);
        *each = (struct pending_call){0};
        calls->count--;
    }
}

int64_t calls_tell_progress(struct calls *calls)
{
    int64_t next_ms = NO_DEADLINE;
    int64_t now = clock_monotonic_ms();
    for (struct pending_call *each = calls->pending; each < calls->pending + MOST_CALLS; each++) {
        json_t *token =
            json_object_get(json_object_get(each->request.params, "_meta"), "progressToken");
        if (each->is_cancelled || !(json_is_string(token) || json_is_integer(token))) {
            continue;
        }
        if (now >= each->progress_due_ms) {
            json_int_t seconds = (now - each->started_ms) / SECOND_MS;
            rpc_notify("notifications/progress",
                       json_pack("{s:O, s:I, s:o}", "progressToken", token, "progress", seconds,
                                 "message", json_sprintf("at work for %lld s", seconds)));
            each->progress_due_ms = now + HEARTBEAT_MS;
        }
        next_ms = MIN(next_ms, each->progress_due_ms);
    }
    return next_ms;
}

void calls_cancel(struct calls *calls, const json_t *id)
{
    for (struct pending_call *each = calls->pending; each < calls->pending + MOST_CALLS; each++) {
        /* Only once: a second signal would cut short the cancelling of a service's run. */
        if (each->pid != 0 && !each->is_cancelled && (!id || json_equal(id, each->request.id))) {
            each->is_cancelled = true;
            kill(each->pid, SIGTERM);
        }
    }
}
