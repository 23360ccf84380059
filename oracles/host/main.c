/* holdgate-oracle-host: forks, confines and watches a process for each call. See protocol.h. */
#include "base/os/clock.h"
#include "base/os/fd.h"
#include "base/os/folder.h"
#include "base/text/path.h"
#include "oracles/debug.h"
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
#include <sys/socket.h>
#include <sys/stat.h>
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
    struct texts folders = oracle_folders(pool, setting);
    LIST_EACH(folder, &folders) {
        view_add(pool, &host->view, *folder, ACCESS_READ);
    }
    view_add(pool, &host->view, host->call.kept_folder, ACCESS_READ);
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
    struct pairs environment = oracle_environment(&host->pool, setting, setting->inputs.path);
    LIST_EACH(variable, &environment) {
        setenv(variable->key, variable->value, true);
    }
}

static void set_up(struct host *host)
{
    host->call_folder = path_join(&host->pool, host->setting.scratch, "call");
    host->work_folder = path_join(&host->pool, host->call_folder, "work");
    host->temporary_folder = path_join(&host->pool, host->call_folder, "tmp");
    umask(022); /* the call may run as another user, and reads what we keep for it */
    call_prepare(&host->call, &host->pool, &host->setting, host->work_folder);
    host->call.kept_folder = path_join(&host->pool, host->setting.scratch, "kept");
    build_view(host);
    set_environment(host);
}

/* The call's ends of what connects it to the host. */
struct lines {
    int reply_fd;
    int log_fd;
    struct channel setup; /* carries the seccomp listener, and then the call's requests */
};

static bool confine(struct host *host, struct channel *setup, struct error *err)
{
    const struct limits *limits = &host->setting.limits;
    CLEANUP(attached_fds_close) struct attached_fds listener = {{-1}};
    rlimit_lower(RLIMIT_CPU, limits->cpu_ms / SECOND_MS + 5);
    rlimit_lower(RLIMIT_FSIZE, limits->disk_bytes);
    if (setpgid(0, 0) != 0) {
        return error_errno(err, "cannot make a process group");
    }
    if (!confine_oracle(host->call_folder, &host->view, &listener.fds[0], err)) {
        return false;
    }
    listener.count = listener.fds[0] >= 0;
    rlimit_lower(RLIMIT_NOFILE, limits->open_files);
    return channel_send(setup, &helper_report_codec, &(struct helper_report){0}, &listener, err) &&
           (chdir(host->work_folder) == 0 || error_errno(err, "cannot enter its folder"));
}

/* The reply's descriptor closes on exec, so no program that the plugin starts can answer for it. */
__attribute__((noreturn)) static void
be_the_call(struct host *host, const struct question *question, struct lines lines)
{
    pid_t self = getpid();
    struct error err;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(lines.log_fd, STDOUT_FILENO);
    dup2(lines.log_fd, STDERR_FILENO);
    fd_close_others((int[]){lines.reply_fd, lines.setup.fd}, 2);
    setvbuf(stdout, NULL, _IOLBF, 0);

    bool is_confined = confine(host, &lines.setup, &err);
    host->call.host = lines.setup;
    if (is_confined) {
        plugin_consult(host->setting.plugin_path, question, &host->call);
    } else {
        host->call.answer = (struct answer){.verdict = VERDICT_UNKNOWN};
        findings_add(&host->pool, &host->call.answer.findings, RULE_CHECK_UNCONFINED, NULL,
                     pool_format(&host->pool, "the oracle was not loaded: %s", err.message));
    }
    fflush(stdout);
    const char *reply = codec_dump(&host->pool, &answer_codec, &host->call.answer);
    _exit(getpid() == self && fd_write_all(lines.reply_fd, reply, strlen(reply)) ? EXIT_SUCCESS
                                                                                 : EXIT_FAILURE);
}

static bool make_call_folder(const struct host *host, struct error *err)
{
    AUTO_POOL pool = {0};
    if (!tree_remove(AT_FDCWD, host->call_folder) ||
        !tree_remove(AT_FDCWD, host->call.kept_folder) ||
        !tree_remove(AT_FDCWD, attachments_folder(&pool, &host->setting)) ||
        !folder_make(AT_FDCWD, host->call.kept_folder, 0755) ||
        !folder_make(AT_FDCWD, host->temporary_folder, 0700) ||
        !folder_make(AT_FDCWD, host->work_folder, 0700) || chdir(host->work_folder) != 0) {
        return error_errno(err, "cannot make the oracle's scratch folder");
    }
    return copy_tree(host->setting.files.path, &host->setting.files.contents, err);
}

static int receive_listener(struct pool *pool, int setup_fd)
{
    struct channel setup = {setup_fd, NO_DEADLINE, KIB};
    struct attached_fds listener = {{-1}};
    struct helper_report report;
    struct error not_confined;
    channel_receive(&setup, pool, &helper_report_codec, &report, &listener, &not_confined);
    return listener.fds[0];
}

static bool answer_question(struct host *host, struct error *err)
{
    AUTO_POOL pool = {0};
    struct question question;
    int reply[2];
    int log[2];
    int setup[2];
    if (!channel_receive(&host->channel, &pool, &question_codec, &question, NULL, err) ||
        !make_call_folder(host, err)) {
        return false;
    }
    bool is_connected = pipe2(reply, O_CLOEXEC) == 0 && pipe2(log, O_CLOEXEC) == 0 &&
                        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, setup) == 0;
    pid_t pid = is_connected ? fork() : -1;
    if (pid < 0) {
        return error_errno(err, "cannot start a process for the oracle");
    }
    if (pid == 0) {
        be_the_call(host, &question,
                    (struct lines){reply[1], log[1], {setup[1], NO_DEADLINE, MIB}});
    }
    attached_fds_close(&(struct attached_fds){{reply[1], log[1], setup[1]}, 3});

    struct watched call = {pid,
                           reply[0],
                           log[0],
                           receive_listener(&pool, setup[0]),
                           host->call_folder,
                           host->channel.fd,
                           setup[0]};
    struct host_service service = {&pool, &host->setting, host->work_folder, host->call.kept_folder,
                                   host->channel.fd};
    struct answer answer = watch_call(&pool, call, &service);
    attached_fds_close(&(struct attached_fds){{reply[0], log[0], setup[0], call.chmod_fd}, 4});
    return channel_send(&host->channel, &answer_codec, &answer, NULL, err);
}

static bool serve(struct host *host, struct error *err)
{
    host->channel = helper_attach();
    /* If Holdgate dies we must live on for a moment, to end the call that is under way. */
    prctl(PR_SET_PDEATHSIG, 0);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (!channel_receive(&host->channel, &host->pool, &oracle_setting_codec, &host->setting, NULL,
                         err)) {
        return false;
    }
    set_up(host);
    while (answer_question(host, err)) {
    }
    return false;
}

static bool call_unconfined(struct host *host, const char *folder, struct error *err)
{
    struct question question;
    if (!debug_file_read(&host->pool, folder, "setting", &oracle_setting_codec, &host->setting,
                         err) ||
        !debug_file_read(&host->pool, folder, "question", &question_codec, &question, err)) {
        return false;
    }
    set_up(host);
    if (!make_call_folder(host, err)) {
        return false;
    }
    plugin_consult(host->setting.plugin_path, &question, &host->call);
    return debug_file_write(folder, "answer", &answer_codec, &host->call.answer, err);
}

int main(int argc, char **argv)
{
    static struct host host; /* so that a leak checker sees only the plugin's leaks */
    struct error err;
    if (argc == 2 ? call_unconfined(&host, argv[1], &err) : serve(&host, &err)) {
        return EXIT_SUCCESS;
    }
    fprintf(stderr, "%s\n", err.message);
    _exit(EXIT_FAILURE);
}
