#include "runner/hook.h"

#include "base/os/clock.h"
#include "base/os/fd.h"
#include "runner/helper.h"
#include "runner/reaper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    LARGEST_OUTPUT = 64 * 1024,
    LOOK_INTERVAL_MS = 2,
    CANNOT_EXECUTE = 127
};

__attribute__((noreturn)) static void become_hook(struct pool *pool, const struct hook *hook,
                                                  int output_fd)
{
    int null_fd = open("/dev/null", O_RDWR);
    char **argv = texts_to_argv(pool, &hook->command);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setsid();
    signal(SIGPIPE, SIG_DFL);
    dup2(null_fd, STDIN_FILENO);
    dup2(output_fd, STDOUT_FILENO);
    dup2(null_fd, STDERR_FILENO);
    fd_close_others(NULL, 0);
    LIST_EACH(variable, &hook->environment) {
        setenv(variable->key, variable->value, true);
    }
    if (chdir(hook->folder) == 0 || chdir("/") == 0) {
        execvp(argv[0], argv);
    }
    _exit(CANNOT_EXECUTE);
}

static void kill_group(void *leader)
{
    kill(-*(pid_t *)leader, SIGKILL);
}

static bool wait_until(pid_t pid, int64_t deadline_ms, int *out_status)
{
    /* Any part of an issuer that outlived us could hand out a credential after its revocation. */
    CLEANUP(reaper_stop) UNUSED struct reaper reaper = reaper_start(kill_group, &pid);
    while (waitpid(pid, out_status, WNOHANG) == 0) {
        if (clock_ms_until(deadline_ms) == 0) {
            kill_group(&pid);
            TEMP_FAILURE_RETRY(waitpid(pid, out_status, 0));
            return false;
        }
        poll(NULL, 0, LOOK_INTERVAL_MS);
    }
    return true;
}

bool hook_run(struct pool *pool, const struct hook *hook, const char **out_output,
              struct error *err)
{
    AUTO_CLOSE int output_fd = memfd_create("hook", MFD_CLOEXEC);
    pid_t pid = output_fd >= 0 ? fork() : -1;
    int status = 0;
    if (pid < 0) {
        return error_errno(err, "cannot start its command");
    }
    if (pid == 0) {
        become_hook(pool, hook, output_fd);
    }
    if (!wait_until(pid, clock_monotonic_ms() + hook->timeout_ms, &status)) {
        return error_set(err, ERROR_SYSTEM, "its command did not finish in %s",
                         duration_format(hook->timeout_ms).text);
    }
    if (status != 0) {
        return error_set(err, ERROR_SYSTEM, "its command %s", wait_status_describe(pool, status));
    }

    AUTO_BUFFER output = {0};
    if (lseek(output_fd, 0, SEEK_SET) != 0 || !fd_read_all(output_fd, LARGEST_OUTPUT, &output)) {
        return error_errno(err, "cannot read its command's output");
    }
    while (output.size > 0 && strchr("\r\n", output.bytes[output.size - 1])) {
        buffer_truncate(&output, output.size - 1);
    }
    *out_output = pool_text(pool, buffer_text(&output));
    return true;
}
