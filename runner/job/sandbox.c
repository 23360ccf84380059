/* Making a sandbox, and taking it down. */
#include "runner/job/sandbox.h"

#include "base/os/clock.h"
#include "base/os/fd.h"
#include "base/os/parallel.h"
#include "runner/confine/nobody.h"
#include "runner/confine/rootfs.h"
#include "runner/confine/rustup.h"
#include "runner/job/missing_command.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define ALL_NAMESPACES                                                                         \
    (CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS | \
     CLONE_NEWCGROUP)

enum {
    LARGEST_INIT_MESSAGE = 64 * 1024
};

static struct pairs job_environment(struct pool *pool, const struct job *job, const char *path)
{
    static const char *const proxy_names[] = {"http_proxy", "https_proxy", "HTTP_PROXY",
                                              "HTTPS_PROXY"};
    struct pairs environment = {0};
    pairs_set(pool, &environment, "PATH", path);
    pairs_set(pool, &environment, "HOME", "/tmp/home");
    pairs_set(pool, &environment, "TMPDIR", "/tmp");
    pairs_set(pool, &environment, "USER", "job");
    pairs_set(pool, &environment, "LANG", "C.UTF-8");
    LIST_EACH(variable, &job->image_environment) {
        pairs_set(pool, &environment, variable->key, variable->value);
    }
    pairs_set(pool, &environment, "PATH",
              search_path_before(pool, &job->mounts, pairs_get(&environment, "PATH")));
    for (size_t i = 0; job->wants_proxy && i < COUNT_OF(proxy_names); i++) {
        pairs_set(pool, &environment, proxy_names[i],
                  pool_format(pool, "http://127.0.0.1:%d", JOB_PROXY_PORT));
    }
    LIST_EACH(variable, &job->environment) {
        pairs_set(pool, &environment, variable->key, variable->value);
    }
    return environment;
}

static struct init_plan make_plan(struct sandbox *sandbox)
{
    struct pool *pool = sandbox->pool;
    const struct job *job = sandbox->job;
    struct view view = {0};
    const char *path = job->image_root ? USUAL_PATH : view_add_rustup(pool, &view);
    struct pairs environment = job_environment(pool, job, path);
    struct init_plan plan = {
        .job = job,
        .view = view,
        .cgroup = &sandbox->cgroup,
        .environment = pairs_to_environ(pool, &environment),
        .search_path = pairs_get(&environment, "PATH"),
        .drops_groups = geteuid() == 0,
    };
    struct texts mounts = {0};
    LIST_EACH(mount, &job->mounts) {
        LIST_ADD(pool, &mounts, *mount);
    }
    LIST_EACH(folder, &job->also_seen) {
        LIST_ADD(pool, &mounts, *folder);
    }
    if (job->image_root) {
        view_add_image(pool, &plan.view, job->image_root, &mounts);
    } else {
        view_add_host_runtime(pool, &plan.view);
    }
    view_add_devices(pool, &plan.view);
    view_add_at(pool, &plan.view, job->inputs_path, "/in");
    LIST_EACH(mount, &job->mounts) {
        view_add_mount(pool, &plan.view, *mount);
    }
    LIST_EACH(folder, &job->also_seen) {
        view_add(pool, &plan.view, *folder, ACCESS_READ);
    }
    return plan;
}

static void remove_cgroup(void *cgroup)
{
    struct error nobody_to_tell;
    cgroup_remove(cgroup, &nobody_to_tell);
}

/* Namespaces and mounts vanish with their processes, but a cgroup needs somebody to remove it. */
static void start_reaper(struct sandbox *sandbox)
{
    struct cgroup *cgroup = &sandbox->cgroup;
    if (cgroup_has(cgroup, CONTROLLER_MEMORY) || cgroup_has(cgroup, CONTROLLER_PIDS) ||
        cgroup_has(cgroup, CONTROLLER_CPU)) {
        sandbox->reaper = reaper_start(remove_cgroup, cgroup);
    }
}

static bool advise_on_namespaces(struct error *err)
{
    return error_advise(err, "jobs need user namespaces; `holdgate doctor` says how to allow them");
}

static bool start_init(struct sandbox *sandbox, struct error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        return error_errno(err, "cannot make a socket pair");
    }
    struct init_plan plan = make_plan(sandbox);
    sandbox->channel = (struct channel){ends[0], NO_DEADLINE, LARGEST_INIT_MESSAGE};
    plan.channel = (struct channel){ends[1], NO_DEADLINE, LARGEST_INIT_MESSAGE};
    if (geteuid() == 0) {
        /* Root can reach other users' folders only from out here. Init tries whatever is left. */
        rootfs_detach(&plan.view, err);
    }

    background_lock();
    sandbox->init_pid = (pid_t)syscall(SYS_clone, ALL_NAMESPACES | SIGCHLD, NULL, NULL, NULL, NULL);
    if (sandbox->init_pid == 0) {
        init_main(&plan);
    }
    background_unlock();
    fd_close(&ends[1]);
    rootfs_release(&plan.view);
    if (sandbox->init_pid < 0) {
        error_record_errno(err, "cannot make the job's namespaces");
        return advise_on_namespaces(err);
    }

    bool is_root = geteuid() == 0;
    struct id_map map = {JOB_USER_ID, JOB_USER_ID, is_root ? NOBODY : geteuid(),
                         is_root ? NOBODY : getegid()};
    return user_namespace_map(sandbox->init_pid, &map, is_root, err) || advise_on_namespaces(err);
}

static bool await_readiness(struct sandbox *sandbox, struct error *err)
{
    sandbox_order(sandbox, ORDER_SET_UP);
    if (!channel_receive(&sandbox->channel, sandbox->pool, &init_message_codec, &sandbox->ready,
                         &sandbox->fds, err)) {
        return error_wrap(err, "the sandbox died while it was being set up");
    }
    if (sandbox->ready.kind == INIT_MESSAGE_NO_COMMAND) {
        return missing_command_explain(sandbox->job, sandbox->ready.text, err);
    }
    if (sandbox->ready.kind != INIT_MESSAGE_READY) {
        error_record(err, ERROR_SYSTEM, "%s", sandbox->ready.text);
        return error_advise(err, "%s",
                            sandbox->ready.remedy
                                ? sandbox->ready.remedy
                                : "`holdgate doctor` tries each control and says what is missing");
    }
    return true;
}

bool sandbox_prepare(struct pool *pool, const struct job *job, struct sandbox **out,
                     struct error *err)
{
    AUTO_SANDBOX *sandbox = POOL_NEW(pool, struct sandbox);
    *sandbox = (struct sandbox){.pool = pool, .job = job, .channel.fd = -1};
    cgroup_create(pool, job->name, &job->limits, &sandbox->cgroup);
    start_reaper(sandbox);
    if (!start_init(sandbox, err) || !await_readiness(sandbox, err)) {
        return false;
    }
    *out = sandbox;
    sandbox = NULL;
    return true;
}

struct pairs sandbox_controls(const struct sandbox *sandbox)
{
    const struct {
        const char *name;
        bool is_enforced;
    } controls[] = {
        {"namespaces", true},
        {"seccomp", true},
        {"filesystem", true},
        {"network", true},
        {limit_name(LIMIT_WALL), true},
        {limit_name(LIMIT_CPU), cgroup_has(&sandbox->cgroup, CONTROLLER_CPU)},
        {limit_name(LIMIT_MEMORY), cgroup_has(&sandbox->cgroup, CONTROLLER_MEMORY)},
        {limit_name(LIMIT_PROCESSES), cgroup_has(&sandbox->cgroup, CONTROLLER_PIDS)},
        {limit_name(LIMIT_DISK), true},
        {limit_name(LIMIT_FILES), true},
        {limit_name(LIMIT_LOG), true},
        {limit_name(LIMIT_OPEN_FILES), true},
    };
    struct pairs pairs = {0};
    for (size_t i = 0; i < COUNT_OF(controls); i++) {
        pairs_set(sandbox->pool, &pairs, controls[i].name,
                  controls[i].is_enforced ? "enforced" : "weaker");
    }
    return pairs;
}

struct digest sandbox_program(const struct sandbox *sandbox)
{
    return sandbox->ready.program_sha256;
}

int sandbox_take_proxy_fd(struct sandbox *sandbox)
{
    return fd_take(&sandbox->fds.fds[READY_PROXY]);
}

int sandbox_output_fd(const struct sandbox *sandbox)
{
    return sandbox->fds.fds[READY_OUTPUT];
}

void sandbox_order(const struct sandbox *sandbox, enum order order)
{
    char byte = (char)order;
    send(sandbox->channel.fd, &byte, 1, MSG_NOSIGNAL);
}

bool sandbox_tear_down(struct sandbox *sandbox, struct error *err)
{
    /* Process 1 is the last of its namespace to go, so after this wait they are all gone. */
    if (sandbox->init_pid > 0) {
        kill(sandbox->init_pid, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(sandbox->init_pid, NULL, 0));
        sandbox->init_pid = 0;
    }
    fd_close(&sandbox->channel.fd);
    reaper_stop(&sandbox->reaper);
    return cgroup_remove(&sandbox->cgroup, err);
}

void sandbox_closep(struct sandbox **sandbox)
{
    struct error ignored;
    if (*sandbox) {
        sandbox_tear_down(*sandbox, &ignored);
        attached_fds_close(&(*sandbox)->fds);
        *sandbox = NULL;
    }
}
