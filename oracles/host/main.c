/* holdgate-oracle-host: forks, confines and watches a process for each call. See protocol.h. */
#include "base/os/fd.h"
#include "base/os/folder.h"
#include "base/text/path.h"
#include "oracles/host/plugin.h"
#include "oracles/host/watch.h"
#include "runner/confine/confine.h"
#include "runner/copy.h"
#include "runner/helper.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

struct host {
    struct channel channel;
    struct pool pool;
    struct oracle_setting setting;
    const char *call_folder; /* made afresh for each call; holds the next two */
    const char *work_folder;
    const char *temporary_folder;
    struct view view;
    struct call call;
};

static void build_view(struct host *host)
{
    static const char *const about_the_machine[] = {
        "/proc/self",
        "/proc/cpuinfo",
        "/proc/meminfo",
        "/sys/devices/system/cpu",
    };
    struct pool *pool = &host->pool;
    const struct oracle_setting *setting = &host->setting;
    view_add_host_runtime(pool, &host->view);
    view_add_devices(pool, &host->view);
    for (size_t i = 0; i < COUNT_OF(about_the_machine); i++) {
        if (access(about_the_machine[i], F_OK) == 0) {
            view_add(pool, &host->view, about_the_machine[i], ACCESS_READ);
        }
    }
    LIST_EACH(mount, &setting->mounts) {
        view_add_mount(pool, &host->view, *mount);
    }
    view_add(pool, &host->view, setting->plugin_path, ACCESS_READ);
    view_add(pool, &host->view, setting->artifacts.path, ACCESS_READ);
    view_add(pool, &host->view, setting->inputs.path, ACCESS_READ);
    view_add(pool, &host->view, host->call_folder, ACCESS_WRITE);
}

static void set_environment(struct host *host)
{
    const struct oracle_setting *setting = &host->setting;
    setenv("PATH", search_path_for(&host->pool, &setting->mounts), true);
    setenv("HOME", host->temporary_folder, true);
    setenv("TMPDIR", host->temporary_folder, true);
    setenv("USER", "oracle", true);
    setenv("LANG", "C.UTF-8", true);
    setenv("HOLDGATE_OUT", setting->artifacts.path, true);
    setenv("HOLDGATE_IN", setting->inputs.path, true);
    LIST_EACH(variable, &setting->environment) {
        setenv(variable->key, variable->value, true);
    }
}

static bool set_up(struct host *host, struct error *err)
{
    if (!channel_receive(&host->channel, &host->pool, &oracle_setting_codec, &host->setting, NULL,
                         err)) {
        return false;
    }
    host->call_folder = path_join(&host->pool, host->setting.scratch, "call");
    host->work_folder = path_join(&host->pool, host->call_folder, "work");
    host->temporary_folder = path_join(&host->pool, host->call_folder, "tmp");
    build_view(host);
    set_environment(host);
    call_prepare(&host->call, &host->pool, &host->setting, host->work_folder);

    /* If Holdgate dies we must live on for a moment, to end the call that is under way. */
    prctl(PR_SET_PDEATHSIG, 0);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    return true;
}

static bool confine(struct host *host, struct error *err)
{
    const struct limits *limits = &host->setting.limits;
    rlimit_lower(RLIMIT_CPU, limits->cpu_ms / SECOND_MS + 5);
    rlimit_lower(RLIMIT_FSIZE, limits->disk_bytes);
    rlimit_lower(RLIMIT_NOFILE, limits->open_files);
    return confine_self(&host->view, FILTER_ORACLE, err) &&
           (chdir(host->work_folder) == 0 || error_errno(err, "cannot enter its folder"));
}

/* The reply's descriptor closes on exec, so no program that the plugin starts can answer for it. */
__attribute__((noreturn)) static void
be_the_call(struct host *host, const struct question *question, int reply_fd, int log_fd)
{
    pid_t self = getpid();
    struct error err;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(log_fd, STDOUT_FILENO);
    dup2(log_fd, STDERR_FILENO);
    fd_close_others(&reply_fd, 1);
    setvbuf(stdout, NULL, _IOLBF, 0);

    if (setpgid(0, 0) == 0 ? confine(host, &err)
                           : error_errno(&err, "cannot make a process group")) {
        plugin_consult(host->setting.plugin_path, question, &host->call);
    } else {
        host->call.answer = (struct answer){.verdict = VERDICT_UNKNOWN};
        findings_add(&host->pool, &host->call.answer.findings, RULE_CHECK_UNCONFINED, NULL,
                     pool_format(&host->pool, "the oracle was not loaded: %s", err.message));
    }
    fflush(stdout);
    const char *reply = codec_dump(&host->pool, &answer_codec, &host->call.answer);
    _exit(getpid() == self && fd_write_all(reply_fd, reply, strlen(reply)) ? EXIT_SUCCESS
                                                                           : EXIT_FAILURE);
}

static bool make_call_folder(const struct host *host, struct error *err)
{
    if (!tree_remove(AT_FDCWD, host->call_folder) ||
        !folder_make(AT_FDCWD, host->temporary_folder, 0700) ||
        !folder_make(AT_FDCWD, host->work_folder, 0700) || chdir(host->work_folder) != 0) {
        return error_errno(err, "cannot make the oracle's scratch folder");
    }
    return copy_tree(host->setting.files.path, &host->setting.files.contents, err);
}

static bool answer_question(struct host *host, struct error *err)
{
    AUTO_POOL pool = {0};
    struct question question;
    int reply[2];
    int log[2];
    if (!channel_receive(&host->channel, &pool, &question_codec, &question, NULL, err) ||
        !make_call_folder(host, err)) {
        return false;
    }
    pid_t pid = pipe2(reply, O_CLOEXEC) == 0 && pipe2(log, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid < 0) {
        return error_errno(err, "cannot start a process for the oracle");
    }
    if (pid == 0) {
        be_the_call(host, &question, reply[1], log[1]);
    }
    setpgid(pid, pid);
    fd_close(&reply[1]);
    fd_close(&log[1]);

    struct watched call = {pid, reply[0], log[0], host->channel.fd};
    struct answer answer = watch_call(&pool, call, &host->setting.limits);
    fd_close(&reply[0]);
    fd_close(&log[0]);
    return channel_send(&host->channel, &answer_codec, &answer, NULL, err);
}

int main(void)
{
    struct host host = {.channel = helper_attach()};
    struct error err;
    bool ok = set_up(&host, &err);
    while (ok) {
        ok = answer_question(&host, &err);
    }
    fprintf(stderr, "%s\n", err.message);
    _exit(EXIT_FAILURE);
}
