#include "runner/hook.h"

#include "base/os/channel.h"
#include "base/os/clock.h"
#include "base/os/fd.h"
#include "base/os/interrupt.h"
#include "runner/helper.h"
#include "runner/reaper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    LARGEST_OUTPUT = 64 * 1024,
    LOOK_INTERVAL_MS = 2,
};

__attribute__((noreturn)) static void become_hook(struct pool *pool, const struct hook *hook,
                                                  const int *streams)
{
    int null_fd = open("/dev/null", O_RDWR);
    char **argv = texts_to_argv(pool, &hook->command);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setsid();
    signal(SIGPIPE, SIG_DFL);
    dup2(null_fd, STDIN_FILENO);
    dup2(streams[0], STDOUT_FILENO);
    dup2(streams[1], STDERR_FILENO);
    fd_close_others(NULL, 0);
    if (hook->has_only_its_environment) {
        clearenv();
    }
    LIST_EACH(variable, &hook->environment) {
        setenv(variable->key, variable->value, true);
    }
    if (chdir(hook->folder) == 0 || chdir("/") == 0) {
        execvp(argv[0], argv);
    }
    dprintf(STDERR_FILENO, "%s: %s\n", argv[0], strerror(errno));
    _exit(CANNOT_EXECUTE);
}

static void kill_group(void *leader)
{
    kill(-*(pid_t *)leader, SIGKILL);
}

static bool wait_in_time(const struct hook *hook, pid_t pid, int *out_status)
{
    int64_t deadline_ms = clock_monotonic_ms() + hook->timeout_ms;
    /* Any part of an issuer that outlived us could hand out a credential after its revocation. */
    CLEANUP(reaper_stop) UNUSED struct reaper reaper = reaper_start(kill_group, &pid);
    while (waitpid(pid, out_status, WNOHANG) == 0) {
        if (clock_ms_until(deadline_ms) == 0) {
            kill_group(&pid);
            TEMP_FAILURE_RETRY(waitpid(pid, out_status, 0));
            return false;
        }
        if (hook->is_interruptible && !interrupt_check(&(struct error){0})) {
            kill_group(&pid);
        }
        poll(NULL, 0, LOOK_INTERVAL_MS);
    }
    return true;
}

/* Returns whether there was more before it. */
static bool read_end(int fd, struct buffer *out)
{
    off_t size = lseek(fd, 0, SEEK_END);
    lseek(fd, MAX(size - LARGEST_OUTPUT, 0), SEEK_SET);
    return !fd_read_all(fd, LARGEST_OUTPUT, out) || size > LARGEST_OUTPUT;
}

bool hook_start_and_wait(struct pool *pool, const struct hook *hook, struct hook_result *out,
                         struct error *err)
{
    CLEANUP(attached_fds_close)
    struct attached_fds streams = {
        {memfd_create("hook", MFD_CLOEXEC), memfd_create("hook", MFD_CLOEXEC)}, 2};
    pid_t pid = streams.fds[0] >= 0 && streams.fds[1] >= 0 ? fork() : -1;
    if (pid < 0) {
        return error_errno(err, "cannot start its command");
    }
    if (pid == 0) {
        become_hook(pool, hook, streams.fds);
    }
    out->has_timed_out = !wait_in_time(hook, pid, &out->wait_status);
    out->is_cut = read_end(streams.fds[0], &out->streams[0]);
    read_end(streams.fds[1], &out->streams[1]);
    return true;
}

void hook_result_free(struct hook_result *result)
{
    buffer_free(&result->streams[0]);
    buffer_free(&result->streams[1]);
}

const char *hook_describe_end(struct pool *pool, const struct hook *hook,
                              const struct hook_result *result)
{
    return result->has_timed_out
               ? pool_format(pool, "did not finish in %s", duration_format(hook->timeout_ms).text)
               : wait_status_describe(pool, result->wait_status);
}

bool hook_run(struct pool *pool, const struct hook *hook, const char **out_output,
              struct error *err)
{
    CLEANUP(hook_result_free) struct hook_result result = {0};
    struct buffer *output = &result.streams[0];
    if (!hook_start_and_wait(pool, hook, &result, err)) {
        return false;
    }
    if (result.has_timed_out || result.wait_status != 0 || result.is_cut) {
        return error_set(err, ERROR_SYSTEM, "its command %s",
                         result.is_cut ? "printed too much"
                                       : hook_describe_end(pool, hook, &result));
    }
    while (output->size > 0 && strchr("\r\n", output->bytes[output->size - 1])) {
        buffer_truncate(output, output->size - 1);
    }
    *out_output = pool_text(pool, buffer_text(output));
    return true;
}
