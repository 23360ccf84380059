/* Running a program for an oracle, in the sandbox that jobs get. */
#include "base/os/clock.h"
#include "base/os/fd.h"
#include "base/os/folder.h"
#include "base/text/glob.h"
#include "base/text/path.h"
#include "base/text/text.h"
#include "oracles/host/requests.h"
#include "runner/helper.h"
#include "runner/job/job.h"
#include "runner/network/client.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* An answer may come at the very end of a long output. */
#define LEAST_LOG (256 * MIB)
enum {
    DEEPEST_KEPT = 32
};

static struct job describe(const struct host_service *service, const struct host_request *request)
{
    struct pool *pool = service->pool;
    const struct oracle_setting *setting = service->setting;
    char name[sizeof("0123456789abcdef")];
    random_hex(name, sizeof(name) - 1);
    struct job job = {
        .name = pool_format(pool, "oracle-%s", name),
        .environment = oracle_environment(pool, setting, "/in"),
        .limits = setting->limits,
        .image_root = setting->image_root,
        .image_environment = setting->image_environment,
        .wants_proxy = setting->network.count > 0,
        .mounts = setting->mounts,
        .also_seen = oracle_folders(pool, setting),
        .inputs_path = setting->inputs.path,
        .copy_from = setting->files.path,
        .inputs_to_copy = setting->files.contents,
        .redactor = redactor_new(pool, &setting->credentials),
        .echo_fd = -1,
    };
    job.limits.wall_ms = MAX(clock_ms_until(service->deadline_ms), 1);
    job.limits.log_bytes = MAX(job.limits.log_bytes, LEAST_LOG);
    /* Its own folder is /out in there. */
    LIST_EACH(word, &request->command) {
        bool is_own = path_is_within(*word, service->work_folder);
        LIST_ADD(pool, &job.command,
                 is_own ? pool_format(pool, "/out%s", *word + strlen(service->work_folder))
                        : *word);
    }
    return job;
}

struct keeper {
    struct host_service *service;
    struct globs globs;
    int64_t room;
};

/* Every process is gone, so no name can change after it was looked at. No link is followed. */
static bool keep_files(struct keeper *keeper, int dir_fd, const char *folder, int depth)
{
    AUTO_POOL pool = {0};
    struct texts names = {0};
    bool ok = true;
    folder_list(&pool, dir_fd, &names);
    LIST_EACH(name, &names) {
        const char *path = path_join(&pool, folder, *name);
        AUTO_CLOSE int fd = openat(dir_fd, *name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        struct stat status;
        if (fd < 0 || fstat(fd, &status) != 0) {
            continue;
        }
        if (S_ISDIR(status.st_mode)) {
            ok = ok && (depth == DEEPEST_KEPT || keep_files(keeper, fd, path, depth + 1));
        } else if (S_ISREG(status.st_mode) && globs_match(&keeper->globs, path)) {
            ok = ok && host_copy_file(fd, keeper->service->kept_folder, path, &keeper->room);
        }
    }
    return ok;
}

static bool keep(struct host_service *service, const struct texts *patterns, int dir_fd)
{
    struct keeper keeper = {service, .room = service->setting->limits.disk_bytes};
    LIST_EACH(pattern, patterns) {
        LIST_ADD(service->pool, &keeper.globs, (struct glob){0});
        if (!glob_compile(service->pool, *pattern, LIST_LAST(&keeper.globs), &(struct error){0})) {
            errno = EINVAL;
            return false;
        }
    }
    return patterns->count == 0 || keep_files(&keeper, dir_fd, "", 0);
}

static bool pass_streams(const struct job_result *result, struct attached_fds *out)
{
    for (size_t i = 0; i < COUNT_OF(result->logs); i++) {
        int fd = memfd_create("stream", MFD_CLOEXEC);
        if (fd < 0) {
            return false;
        }
        out->fds[out->count++] = fd;
        if (!fd_write_all(fd, result->logs[i].bytes, result->logs[i].size) ||
            lseek(fd, 0, SEEK_SET) != 0) {
            return false;
        }
    }
    return true;
}

static int64_t wait_status_of(const struct receipt *receipt)
{
    AUTO_POOL pool = {0};
    for (int number = 1; receipt->signal && number < NSIG; number++) {
        if (text_equal(signal_name(&pool, number), receipt->signal)) {
            return number;
        }
    }
    return receipt->end == END_EXITED ? W_EXITCODE(receipt->exit_code, 0) : SIGKILL;
}

static void observe(struct host_service *service, const struct receipt *receipt)
{
    struct pool *pool = service->pool;
    for (enum limit limit = LIMIT_WALL; limit <= LIMIT_OPEN_FILES; limit++) {
        if (service->limit_hit == LIMIT_NONE &&
            texts_have(&receipt->limits_hit, limit_name(limit))) {
            service->limit_hit = limit;
        }
    }
    pairs_set(pool, &service->observed.evidence, "confinement", "the job's sandbox");
    if (receipt->denied_syscalls.count > 0) {
        pairs_set(pool, &service->observed.evidence, "denied_syscalls",
                  texts_join(pool, &receipt->denied_syscalls, " "));
    }
}

static struct host_reply refuse(struct host_service *service, int errnum, const char *problem)
{
    return (struct host_reply){errnum, .problem = pool_text(service->pool, problem)};
}

/* An image or a network has no stand-in, so then the lack of a sandbox is the call's failure. */
static struct host_reply explain_no_sandbox(struct host_service *service, const struct job *job,
                                            const struct error *err)
{
    if (err->code == ERROR_INPUT) {
        return refuse(service, ENOENT, err->message);
    }
    if (job->image_root || job->wants_proxy) {
        return refuse(service, EOPNOTSUPP, err->message);
    }
    pairs_set(service->pool, &service->observed.evidence, "confinement",
              pool_format(service->pool, "weaker: %s", err->message));
    return refuse(service, ENOSYS, err->message);
}

static struct host_reply prepare(struct host_service *service, struct job *job,
                                 struct broker *broker, struct sandbox **out)
{
    const struct oracle_setting *setting = service->setting;
    struct error err;
    if (job->wants_proxy) {
        if (!broker_start(broker, service->pool, &setting->network, &setting->credentials, &err)) {
            return refuse(service, ENETDOWN, err.message);
        }
        broker_equip(broker, service->pool, job);
    }
    if (!sandbox_prepare(service->pool, job, out, &err)) {
        return explain_no_sandbox(service, job, &err);
    }
    AUTO_CLOSE int listener_fd = job->wants_proxy ? sandbox_take_proxy_fd(*out) : -1;
    return !job->wants_proxy || broker_serve(broker, listener_fd, &err)
               ? (struct host_reply){0}
               : refuse(service, ENETDOWN, err.message);
}

/* A result counts only with the whole log of its requests. Returns why that is lacking, or NULL. */
static const char *log_requests(struct host_service *service, const struct job *job,
                                struct broker *broker)
{
    struct network_events events = {0};
    struct texts failures = {0};
    broker_finish(broker, service->pool, job->redactor, &events, &failures);
    LIST_EACH(event, &events) {
        LIST_ADD(service->pool, &service->observed.network, *event);
    }
    return failures.count == 0 ? NULL : failures.items[0];
}

struct host_reply program_run(struct host_service *service, const struct host_request *request,
                              struct attached_fds *out_streams)
{
    struct job job = describe(service, request);
    AUTO_SANDBOX *sandbox = NULL;
    CLEANUP(broker_stop) struct broker broker = {0};
    CLEANUP(job_result_free) struct job_result result = {0};
    struct host_reply refusal = prepare(service, &job, &broker, &sandbox);
    if (refusal.errnum != 0) {
        return refusal;
    }
    sandbox_run(sandbox, service->cancel_fd, &result);
    observe(service, &result.receipt);
    const char *problem = job.wants_proxy ? log_requests(service, &job, &broker) : NULL;
    if (problem) {
        return refuse(service, ENETDOWN, problem);
    }
    if (result.receipt.end == END_SETUP_FAILED) {
        return refuse(service, ENOEXEC, result.receipt.cause);
    }
    bool ok = keep(service, &request->keep, sandbox_output_fd(sandbox)) &&
              pass_streams(&result, out_streams);
    return (struct host_reply){ok ? 0 : errno, wait_status_of(&result.receipt)};
}
