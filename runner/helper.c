#include "runner/helper.h"

#include "base/os/clock.h"
#include "base/os/fd.h"
#include "base/os/install.h"
#include "base/text/text.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    HELPER_CHANNEL_FD = 3,
    LAST_WORDS_SIZE = 400
};

#define LARGEST_REPLY (256 * MIB)
#define LARGEST_REQUEST (2 * GIB)

static int spawn(pid_t *out_pid, char *path, int channel_fd, int stderr_fd,
                 char *const *environment)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, stderr_fd, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, stderr_fd, STDERR_FILENO);
    posix_spawn_file_actions_adddup2(&actions, channel_fd, HELPER_CHANNEL_FD);

    /* A session of its own has no terminal, and gets no Ctrl-C: we decide when it stops. */
    sigset_t signals;
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);

    char *const argv[] = {path, NULL};
    int status = posix_spawn(out_pid, path, &actions, &attributes, argv,
                             environment ? environment : argv + 1);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return status;
}

bool helper_start(struct helper *out, const char *program, char *const *environment,
                  struct error *err)
{
    AUTO_POOL pool = {0};
    char *path = install_helper_path(&pool, program);
    int ends[2] = {-1, -1};
    int errors[2] = {-1, -1};
    pid_t pid = 0;

    /* Nobody reads its standard error until it has stopped, so a full pipe must not block it. */
    bool ok = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 &&
              pipe2(errors, O_CLOEXEC | O_NONBLOCK) == 0 &&
              (errno = spawn(&pid, path, ends[1], errors[1], environment)) == 0;
    fd_close(&ends[1]);
    fd_close(&errors[1]);
    if (!ok) {
        fd_close(&ends[0]);
        fd_close(&errors[0]);
        return error_errno(err, "cannot start %s", path);
    }
    *out = (struct helper){pid, {ends[0], NO_DEADLINE, LARGEST_REPLY, true}, errors[0]};
    return true;
}

/* Killing a process that has already died does not change the status that it left. */
static int kill_and_reap(pid_t pid)
{
    int status = 0;
    kill(-pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    return status;
}

static void release(struct helper *helper)
{
    fd_close(&helper->channel.fd);
    fd_close(&helper->stderr_fd);
    helper->pid = 0;
}

void helper_stop(struct helper *helper)
{
    if (helper->pid > 0) {
        kill_and_reap(helper->pid);
        release(helper);
    }
}

static const char *last_words(struct pool *pool, int stderr_fd)
{
    AUTO_BUFFER text = {0};
    fd_read_all(stderr_fd, (size_t)MIB, &text);
    while (text.size > 0 && text.bytes[text.size - 1] == '\n') {
        buffer_truncate(&text, text.size - 1);
    }
    buffer_truncate(&text, LAST_WORDS_SIZE);
    return text.size > 0 ? pool_format(pool, " (%s)", text_escape(pool, text.bytes)) : "";
}

struct helper_failure helper_explain(struct pool *pool, const char *role, const struct error *cause,
                                     int status, int stderr_fd)
{
    struct helper_failure failure = {RULE_CHECK_CRASHED};
    const char *what = NULL;
    if (cause->errnum == ETIMEDOUT) {
        failure.rule = RULE_CHECK_TIMEOUT;
        what = "did not finish before its deadline";
    } else if (cause->errnum == EPIPE) {
        what = wait_status_describe(pool, status);
    } else {
        failure.rule = RULE_CHECK_BAD_REPLY;
        what = pool_format(pool, "could not be understood: %s", cause->message);
    }
    failure.message = pool_format(pool, "%s %s%s", role, what, last_words(pool, stderr_fd));
    return failure;
}

struct helper_failure helper_diagnose(struct helper *helper, struct pool *pool, const char *role,
                                      const struct error *cause)
{
    if (helper->pid == 0) {
        return (struct helper_failure){
            RULE_CHECK_CRASHED, pool_format(pool, "%s did not run: %s", role, cause->message)};
    }
    int status = kill_and_reap(helper->pid);
    struct helper_failure failure = helper_explain(pool, role, cause, status, helper->stderr_fd);
    release(helper);
    return failure;
}

static const struct field report_fields[] = {FIELD(struct helper_report, problem)};
const struct codec helper_report_codec = CODEC(struct helper_report, report_fields);

bool helper_ask(struct helper *helper, const char *role, const struct codec *codec,
                const void *request, const struct attached_fds *fds, struct error *err)
{
    AUTO_POOL pool = {0};
    struct helper_report report;
    if (!channel_send(&helper->channel, codec, request, fds, err) ||
        !channel_receive(&helper->channel, &pool, &helper_report_codec, &report, NULL, err)) {
        return err->code != ERROR_CANCELLED &&
               error_set(err, ERROR_SYSTEM, "%s",
                         helper_diagnose(helper, &pool, role, err).message);
    }
    return !report.problem || error_set(err, ERROR_SYSTEM, "%s", report.problem);
}

void helper_report(const struct channel *channel, bool ok, const struct error *err)
{
    struct error nobody_to_tell;
    channel_send(channel, &helper_report_codec, &(struct helper_report){ok ? NULL : err->message},
                 NULL, &nobody_to_tell);
}

struct channel helper_attach(void)
{
    const int channel_fd = HELPER_CHANNEL_FD;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* A parent that died before this sends no signal, but may have left orders in the channel. */
    if (poll(&(struct pollfd){.fd = channel_fd}, 1, 0) > 0) {
        _exit(EXIT_FAILURE);
    }
    fd_close_others(&channel_fd, 1);
    fcntl(channel_fd, F_SETFD, FD_CLOEXEC);
    return (struct channel){channel_fd, NO_DEADLINE, LARGEST_REQUEST};
}

const char *signal_name(struct pool *pool, int signal_number)
{
    const char *name = sigabbrev_np(signal_number);
    return name ? pool_format(pool, "SIG%s", name) : pool_format(pool, "signal %d", signal_number);
}

const char *wait_status_describe(struct pool *pool, int status)
{
    if (WIFSIGNALED(status)) {
        return pool_format(pool, "was killed by %s", signal_name(pool, WTERMSIG(status)));
    }
    return pool_format(pool, "exited with status %d", WEXITSTATUS(status));
}
