#include "oracles/host/watch.h"

#include "base/os/clock.h"
#include "base/os/fd.h"
#include "base/os/folder.h"
#include "base/text/text.h"
#include "oracles/host/chmod.h"
#include "runner/helper.h"
#include "runner/limits.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    WATCH_INTERVAL_MS = 25,
    KEPT_LOG_SIZE = 64 * 1024,
    LARGEST_REPLY = 64 * 1024 * 1024
};

struct watch {
    struct watched call;
    struct host_service *service;
    const struct limits *limits;
    struct buffer reply;
    struct buffer log; /* its end, where the reason for a crash is */
    int64_t log_size;
    enum limit limit_hit;
    int status;
};

/* Returns how much it read. At the end of the pipe the descriptor is dropped. */
static size_t read_some(int *fd, struct buffer *out)
{
    char chunk[FD_CHUNK_SIZE];
    ssize_t got = *fd >= 0 ? fd_read(*fd, chunk, sizeof(chunk)) : -1;
    *fd = got == 0 ? -1 : *fd;
    buffer_add(out, chunk, (size_t)MAX(got, 0));
    return (size_t)MAX(got, 0);
}

static bool read_output(struct watch *watch)
{
    size_t logged = read_some(&watch->call.log_fd, &watch->log);
    watch->log_size += (int64_t)logged;
    buffer_drop_front(&watch->log, watch->log.size - MIN(watch->log.size, KEPT_LOG_SIZE));
    size_t replied = read_some(&watch->call.reply_fd, &watch->reply);
    if (watch->log_size > watch->limits->log_bytes || watch->reply.size > LARGEST_REPLY) {
        watch->limit_hit = LIMIT_LOG;
    }
    return watch->limit_hit == LIMIT_NONE && logged + replied > 0;
}

static bool has_exited(pid_t pid)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

static void serve_request(struct watch *watch, int64_t deadline_ms)
{
    struct watched *call = &watch->call;
    struct channel channel = {call->request_fd, deadline_ms, LARGEST_REPLY};
    watch->service->deadline_ms = deadline_ms;
    watch->service->call_pid = call->pid;
    call->request_fd = host_serve(watch->service, &channel) ? call->request_fd : -1;
    watch->limit_hit = MAX(watch->limit_hit, watch->service->limit_hit);
}

static void wait_for_end(struct watch *watch)
{
    struct watched *call = &watch->call;
    /* Where a container's filter refuses this, the end is noticed at the next look instead. */
    AUTO_CLOSE int exit_fd = (int)syscall(SYS_pidfd_open, call->pid, 0);
    AUTO_CLOSE int proc_fd = folder_open(AT_FDCWD, "/proc");
    int64_t deadline_ms = clock_monotonic_ms() + watch->limits->wall_ms;
    int64_t next_look_ms = clock_monotonic_ms() + WATCH_INTERVAL_MS;

    while (watch->limit_hit == LIMIT_NONE && !has_exited(call->pid)) {
        struct pollfd events[] = {{call->holdgate_fd, POLLRDHUP}, {call->chmod_fd, POLLIN},
                                  {call->request_fd, POLLIN},     {exit_fd, POLLIN},
                                  {call->reply_fd, POLLIN},       {call->log_fd, POLLIN}};
        poll(events, COUNT_OF(events), clock_ms_until(MIN(deadline_ms, next_look_ms)));
        read_output(watch);
        if (events[1].revents & POLLIN) {
            chmod_answer(call->chmod_fd, call->scratch);
        } else if (events[1].revents) {
            call->chmod_fd = -1;
        }
        if (events[2].revents) {
            serve_request(watch, deadline_ms);
        }
        if (events[0].revents || clock_ms_until(deadline_ms) == 0) {
            watch->limit_hit = LIMIT_WALL;
        } else if (watch->limit_hit == LIMIT_NONE && clock_ms_until(next_look_ms) == 0) {
            struct process_usage usage =
                process_usage_read(proc_fd, call->pid, watch->limits->memory_bytes);
            watch->limit_hit = limit_exceeded_by(&usage, watch->limits);
            next_look_ms = clock_monotonic_ms() + WATCH_INTERVAL_MS;
        }
    }
}

/* Nothing can leave the group, and orphans come to us, so this leaves no process behind. */
static void kill_and_reap(struct watch *watch)
{
    struct rusage usage = {0};
    kill(-watch->call.pid, SIGKILL);
    wait4(watch->call.pid, &watch->status, 0, &usage);
    while (waitpid(-1, NULL, __WALL) > 0 || errno == EINTR) {
    }
    while (read_output(watch)) {
    }
    if (watch->limit_hit == LIMIT_NONE && usage.ru_maxrss * KIB > watch->limits->memory_bytes) {
        watch->limit_hit = LIMIT_MEMORY;
    }
}

static const char *last_line(struct pool *pool, const char *log)
{
    size_t end = strlen(log);
    while (end > 0 && log[end - 1] == '\n') {
        end--;
    }
    const char *newline = memrchr(log, '\n', end);
    const char *line = newline ? newline + 1 : log;
    return end > 0 ? pool_format(pool, " (its standard error: %.*s)",
                                 (int)MIN(log + end - line, 200), line)
                   : "";
}

static struct answer interpret(struct pool *pool, struct watch *watch, const char *log)
{
    struct answer answer = {0};
    struct error err;
    enum rule_id rule = RULE_CHECK_CRASHED;
    const char *what = NULL;
    if (watch->limit_hit != LIMIT_NONE) {
        rule = watch->limit_hit <= LIMIT_CPU ? RULE_CHECK_TIMEOUT : RULE_CHECK_CRASHED;
        what = pool_format(pool, "went over its %s",
                           limit_describe(pool, watch->limit_hit, watch->limits));
    } else if (watch->status != 0 || watch->reply.size == 0) {
        what =
            pool_format(pool, "%s before it answered", wait_status_describe(pool, watch->status));
    } else if (!codec_load(pool, &answer_codec, watch->reply.bytes, watch->reply.size, &answer,
                           &err)) {
        rule = RULE_CHECK_BAD_REPLY;
        what = "wrote over its own answer";
    }
    if (what) {
        answer = (struct answer){.verdict = VERDICT_UNKNOWN};
        findings_add(pool, &answer.findings, rule, NULL,
                     pool_format(pool, "the oracle %s%s", what, last_line(pool, log)));
    }
    return answer;
}

struct answer watch_call(struct pool *pool, struct watched call, struct host_service *service)
{
    struct watch watch = {call, service, &service->setting->limits};
    fcntl(call.reply_fd, F_SETFL, O_NONBLOCK);
    fcntl(call.log_fd, F_SETFL, O_NONBLOCK);
    wait_for_end(&watch);
    kill_and_reap(&watch);

    AUTO_BUFFER log = {0};
    text_escape_into(&log, buffer_text(&watch.log), watch.log.size, ESCAPE_KEEP_LINES);
    struct answer answer = interpret(pool, &watch, buffer_text(&log));
    answer.log = pool_text(pool, log.bytes);
    answer.attachments = service->observed.attachments;
    answer.network = service->observed.network;
    LIST_EACH(fact, &service->observed.evidence) {
        pairs_set(pool, &answer.evidence, fact->key, fact->value);
    }
    buffer_free(&watch.reply);
    buffer_free(&watch.log);
    return answer;
}
