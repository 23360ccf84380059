/*
 * A PID namespace needs a process 1 that reaps orphans, and the job cannot be it: the kernel drops
 * signals that process 1 does not handle. Ours also does the killing, since only children that it
 * reaps itself show in its CPU accounts. When it exits, the kernel kills whatever is left.
 */
#include "runner/job/init.h"

#include "base/os/clock.h"
#include "base/os/fd.h"
#include "base/os/folder.h"
#include "base/text/path.h"
#include "runner/confine/confine.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *const init_message_names[] = {"failed", "no_command", "ready",
                                                 "exited", "all_gone",   NULL};

static const struct field init_message_fields[] = {
    ENUM_FIELD(struct init_message, kind, init_message_names),
    FIELD(struct init_message, text),
    FIELD(struct init_message, program_sha256),
    FIELD(struct init_message, remedy),
    FIELD(struct init_message, wait_status),
    FIELD(struct init_message, wall_ms),
    FIELD(struct init_message, cpu_ms),
    FIELD(struct init_message, peak_memory_bytes),
};
const struct codec init_message_codec = CODEC(struct init_message, init_message_fields);

/*
 * The rlimits back the supervisor up, and leave it room to see that a limit was passed: init counts
 * as a process too, and a shell whose fork fails exits at once, with its subshells.
 */
enum {
    SPARE_CPU_S = 5,
    SPARE_PROCESSES = 5
};

struct init {
    struct init_plan *plan;
    struct pool pool;
    const char *program;
    int stdout_fd;
    int stderr_fd;
    pid_t job_pid;
    int64_t started_ms;
};

static void tell(const struct init *init, const struct init_message *init_message,
                 const struct attached_fds *fds)
{
    struct error err;
    if (!channel_send(&init->plan->channel, &init_message_codec, init_message, fds, &err)) {
        _exit(EXIT_FAILURE);
    }
}

__attribute__((noreturn)) static void give_up(const struct init *init, enum init_message_kind kind,
                                              const char *reason)
{
    tell(init, &(struct init_message){.kind = kind, .text = reason}, NULL);
    _exit(EXIT_FAILURE);
}

static enum order await_order(const struct init *init)
{
    char order = 0;
    if (fd_read(init->plan->channel.fd, &order, 1) != 1) {
        _exit(EXIT_FAILURE);
    }
    return (enum order)order;
}

/* We were cloned from the supervisor, with its ledger, its locks and its terminal. */
static void let_go_of_the_host(struct init *init)
{
    struct {
        LIST_OF(int);
    } keep = {0};
    LIST_ADD(&init->pool, &keep, init->plan->channel.fd);
    LIST_EACH(grant, &init->plan->view) {
        LIST_ADD(&init->pool, &keep, grant->tree_fd);
    }
    for (size_t i = 0; i < CONTROLLER_COUNT; i++) {
        LIST_ADD(&init->pool, &keep, init->plan->cgroup->groups[i].join_fd);
    }
    fd_close_others(keep.items, keep.count);

    AUTO_CLOSE int null_fd = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        dup2(null_fd, fd);
    }
    for (int number = 1; number < NSIG; number++) {
        signal(number, SIG_DFL);
    }
    setsid();
}

static bool is_program(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

static void find_program(struct init *init)
{
    const char *name = init->plan->job->command.items[0];
    char *folders = pool_text(&init->pool, strchr(name, '/') ? "" : init->plan->search_path);
    for (const char *folder = NULL; (folder = strsep(&folders, ":"));) {
        init->program = path_join(&init->pool, folder, name);
        if (is_program(init->program)) {
            return;
        }
    }
    give_up(init, INIT_MESSAGE_NO_COMMAND, access(name, F_OK) == 0 ? "is not executable" : NULL);
}

static struct digest digest_of_program(const char *path)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct digest digest = {0};
    int64_t size = 0;
    struct error unreadable;
    digest_copy(fd, -1, &digest, &size, &unreadable);
    return digest;
}

/* Made here, as the job's user, or the job could not open them again through /dev/stdout. */
static bool open_outputs(struct init *init, int *ready_fds, struct error *err)
{
    int out[2];
    int errors[2];
    if (pipe2(out, O_CLOEXEC) != 0 || pipe2(errors, O_CLOEXEC) != 0) {
        return error_errno(err, "cannot make the job's pipes");
    }
    ready_fds[READY_STDOUT] = out[0];
    ready_fds[READY_STDERR] = errors[0];
    init->stdout_fd = out[1];
    init->stderr_fd = errors[1];

    const char *input = init->plan->job->stdin_path;
    AUTO_CLOSE int input_fd = input ? open(input, O_RDONLY | O_CLOEXEC) : -1;
    if (input && dup2(input_fd, STDIN_FILENO) < 0) {
        return error_errno(err, "cannot open %s", input);
    }
    const char *artifact = init->plan->job->stdout_artifact;
    if (artifact) {
        fd_close(&init->stdout_fd);
        folder_make_parents(AT_FDCWD, artifact, 0755);
        init->stdout_fd = open(artifact, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0644);
    }
    return init->stdout_fd >= 0 || error_errno(err, "cannot create /out/%s", artifact);
}

static bool enter_folder(const char *folder, struct error *err)
{
    return !folder || (folder_make(AT_FDCWD, folder, 0755) && chdir(folder) == 0) ||
           error_errno(err, "cannot enter the image's WORKDIR, %s", folder) ||
           error_advise(err, "give the job a command of its own, which starts in /out");
}

static void set_up(struct init *init)
{
    const struct job *job = init->plan->job;
    struct attached_fds ready = {.count = job->wants_proxy ? READY_FD_COUNT : READY_PROXY};
    struct error err;
    if (!interior_build(init->plan, ready.fds, &err) || !open_outputs(init, ready.fds, &err) ||
        !privileges_drop(&err) || !enter_folder(job->folder, &err)) {
        tell(init,
             &(struct init_message){INIT_MESSAGE_FAILED, err.message,
                                    .remedy = err.remedy[0] ? err.remedy : NULL},
             NULL);
        _exit(EXIT_FAILURE);
    }
    /* Our memory is a copy of the supervisor's. This puts it, and us, out of the job's sight. */
    prctl(PR_SET_DUMPABLE, 0);

    find_program(init);
    struct init_message init_message = {INIT_MESSAGE_READY, init->program,
                                        digest_of_program(init->program)};
    if (!filter_load(FILTER_JOB, &ready.fds[READY_DENIALS], &err)) {
        give_up(init, INIT_MESSAGE_FAILED, err.message);
    }
    tell(init, &init_message, &ready);
    attached_fds_close(&ready);
}

/* Returns only if the program could not be executed. */
static void become_job(struct init *init)
{
    const struct init_plan *plan = init->plan;
    const struct limits *limits = &plan->job->limits;
    char **argv = texts_to_argv(&init->pool, &plan->job->command);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (!cgroup_join(plan->cgroup) || setsid() < 0 || dup2(init->stdout_fd, STDOUT_FILENO) < 0 ||
        dup2(init->stderr_fd, STDERR_FILENO) < 0) {
        return;
    }
    rlimit_lower(RLIMIT_CORE, 0);
    rlimit_lower(RLIMIT_NOFILE, limits->open_files);
    rlimit_lower(RLIMIT_CPU, limits->cpu_ms / SECOND_MS + SPARE_CPU_S);
    rlimit_lower(RLIMIT_NPROC, limits->processes + SPARE_PROCESSES);
    execve(init->program, argv, plan->environment);
}

static void start_job(struct init *init)
{
    init->started_ms = clock_monotonic_ms();
    /* Closed by a successful exec, so that a failure to start is never taken for an exit status. */
    int failure[2];
    if (pipe2(failure, O_CLOEXEC) != 0 || (init->job_pid = fork()) < 0) {
        give_up(init, INIT_MESSAGE_FAILED, strerror(errno));
    }
    int errnum = 0;
    if (init->job_pid == 0) {
        become_job(init);
        errnum = errno;
        fd_write_all(failure[1], &errnum, sizeof(errnum));
        _exit(EXIT_FAILURE);
    }
    fd_close(&failure[1]);
    fd_close(&init->stdout_fd);
    fd_close(&init->stderr_fd);
    if (fd_read(failure[0], &errnum, sizeof(errnum)) > 0) {
        const char *why =
            errnum == ENOENT ? "its interpreter is not in the sandbox" : strerror(errnum);
        give_up(init, INIT_MESSAGE_FAILED,
                pool_format(&init->pool, "cannot execute %s: %s", init->program, why));
    }
    fd_close(&failure[0]);
}

/* Returns whether any process is left. */
static bool reap(const struct init *init)
{
    int status = 0;
    pid_t pid = 0;
    while ((pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
        if (pid == init->job_pid) {
            struct init_message init_message = {INIT_MESSAGE_EXITED, .wait_status = status,
                                                .wall_ms = clock_monotonic_ms() - init->started_ms};
            tell(init, &init_message, NULL);
        }
    }
    return pid == 0;
}

static void watch_over(const struct init *init, int signal_fd)
{
    /* The supervisor keeps the time, but Ctrl-Z can suspend it while the job goes on. */
    int64_t backstop_ms = init->started_ms + init->plan->job->limits.wall_ms + GRACE_MS;
    bool is_stopping = false;
    while (reap(init) || !is_stopping) {
        struct pollfd events[] = {{init->plan->channel.fd, POLLIN}, {signal_fd, POLLIN}};
        struct signalfd_siginfo ignored;
        poll(events, COUNT_OF(events), clock_ms_until(backstop_ms));
        fd_read(signal_fd, &ignored, sizeof(ignored));
        if (events[0].revents) {
            kill(-1, await_order(init) == ORDER_TERMINATE ? SIGTERM : SIGKILL);
            is_stopping = true;
        } else if (clock_ms_until(backstop_ms) == 0) {
            kill(-1, SIGKILL);
            backstop_ms = NO_DEADLINE;
            is_stopping = true;
        }
    }
}

static void report_usage(const struct init *init)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_CHILDREN, &usage);
    struct init_message init_message = {
        .kind = INIT_MESSAGE_ALL_GONE,
        .wall_ms = clock_monotonic_ms() - init->started_ms,
        .cpu_ms = (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * SECOND_MS +
                  (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1000,
        .peak_memory_bytes = usage.ru_maxrss * KIB,
    };
    tell(init, &init_message, NULL);
}

void init_main(struct init_plan *plan)
{
    struct init init = {.plan = plan};
    /* The channel tells of the supervisor's death too, but only an init that is listening. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    let_go_of_the_host(&init);

    sigset_t child_signal;
    sigemptyset(&child_signal);
    sigaddset(&child_signal, SIGCHLD);
    sigprocmask(SIG_SETMASK, &child_signal, NULL);
    int signal_fd = signalfd(-1, &child_signal, SFD_CLOEXEC | SFD_NONBLOCK);
    if (signal_fd < 0) {
        give_up(&init, INIT_MESSAGE_FAILED, strerror(errno));
    }

    await_order(&init);
    set_up(&init);
    await_order(&init);
    start_job(&init);
    watch_over(&init, signal_fd);
    report_usage(&init);
    _exit(EXIT_SUCCESS);
}
