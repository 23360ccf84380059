/* Watching a job from its start to the death of its last process, and writing its receipt. */
#include "runner/job/sandbox.h"

#include "base/os/clock.h"
#include "runner/helper.h"
#include "runner/job/denials.h"
#include "runner/job/log.h"

#include <poll.h>
#include <sys/statfs.h>
#include <sys/wait.h>

enum {
    WATCH_INTERVAL_MS = 10,
    KILL_WAIT_MS = 10000
};

enum phase {
    PHASE_RUNNING,
    PHASE_TERMINATING,
    PHASE_KILLING,
    PHASE_OVER,
};

struct supervisor {
    struct sandbox *sandbox;
    struct pool *pool;
    const struct limits *limits;
    struct receipt *receipt;
    struct log logs[2];
    int cancel_fd;
    int denials_fd;
    enum phase phase;
    int64_t phase_deadline_ms;
    int64_t next_watch_ms;
    int64_t inodes_at_start;
};

static void enter_phase(struct supervisor *self, enum phase phase)
{
    self->phase = phase;
    self->cancel_fd = -1;
    if (phase != PHASE_OVER) {
        bool is_gentle = phase == PHASE_TERMINATING;
        sandbox_order(self->sandbox, is_gentle ? ORDER_TERMINATE : ORDER_KILL);
        self->phase_deadline_ms = clock_monotonic_ms() + (is_gentle ? GRACE_MS : KILL_WAIT_MS);
    }
}

/* The first reason to stop is the cause; whatever happens while stopping is its consequence. */
static void stop(struct supervisor *self, enum job_end end, const char *cause)
{
    if (self->phase == PHASE_RUNNING) {
        self->receipt->end = end;
        self->receipt->cause = cause;
        enter_phase(self, PHASE_TERMINATING);
    }
}

static void stop_for_limit(struct supervisor *self, enum limit limit)
{
    if (texts_have(&self->receipt->limits_hit, limit_name(limit))) {
        return;
    }
    LIST_ADD(self->pool, &self->receipt->limits_hit, limit_name(limit));
    stop(self, limit == LIMIT_WALL ? END_TIMED_OUT : END_LIMIT,
         pool_format(self->pool, "the job went over its %s",
                     limit_describe(self->pool, limit, self->limits)));
    /* A job that is eating the host's memory gets no more time to do so. */
    if (limit == LIMIT_MEMORY && self->phase == PHASE_TERMINATING) {
        enter_phase(self, PHASE_KILLING);
    }
}

static struct statfs scratch_status(const struct supervisor *self)
{
    struct statfs status = {0};
    fstatfs(sandbox_output_fd(self->sandbox), &status);
    return status;
}

static enum limit check_scratch(struct supervisor *self)
{
    struct statfs status = scratch_status(self);
    int64_t files = (int64_t)(status.f_files - status.f_ffree) - self->inodes_at_start;
    self->receipt->usage.disk_bytes = (int64_t)(status.f_blocks - status.f_bfree) * status.f_bsize;
    if (status.f_bfree == 0) {
        return LIMIT_DISK;
    }
    return files > self->limits->files || status.f_ffree == 0 ? LIMIT_FILES : LIMIT_NONE;
}

/* The watchdog judges only what no cgroup does. */
static enum limit check_usage(struct supervisor *self)
{
    const struct cgroup *cgroup = &self->sandbox->cgroup;
    bool has_memory = cgroup_has(cgroup, CONTROLLER_MEMORY);
    bool has_pids = cgroup_has(cgroup, CONTROLLER_PIDS);
    bool has_cpu = cgroup_has(cgroup, CONTROLLER_CPU);
    if (has_memory && has_pids && has_cpu) {
        return LIMIT_NONE;
    }
    struct process_usage seen =
        process_usage_read(self->sandbox->fds.fds[READY_PROC], 0, self->limits->memory_bytes);
    struct process_usage judged = {
        .tasks = has_pids ? 0 : seen.tasks,
        .memory_bytes = has_memory ? 0 : seen.memory_bytes,
        .cpu_ms = has_cpu ? 0 : seen.cpu_ms,
    };
    return limit_exceeded_by(&judged, self->limits);
}

static void check_limits(struct supervisor *self)
{
    int64_t started_ms = clock_monotonic_ms();
    const enum limit hits[] = {
        check_scratch(self),
        cgroup_limit_hit(&self->sandbox->cgroup, self->limits),
        check_usage(self),
    };
    for (size_t i = 0; i < COUNT_OF(hits); i++) {
        if (hits[i] != LIMIT_NONE) {
            stop_for_limit(self, hits[i]);
        }
    }
    /* Reading the usage of many processes takes a while, and must not take most of a core. */
    int64_t now_ms = clock_monotonic_ms();
    self->next_watch_ms = now_ms + WATCH_INTERVAL_MS + 4 * (now_ms - started_ms);
}

static void note_exit(struct supervisor *self, const struct init_message *init_message)
{
    int status = (int)init_message->wait_status;
    /* A limit that was hit explains the exit better than its status can. */
    if (self->phase == PHASE_RUNNING && init_message->wall_ms > self->limits->wall_ms) {
        stop_for_limit(self, LIMIT_WALL);
    }
    check_limits(self);
    if (WIFSIGNALED(status)) {
        self->receipt->signal = signal_name(self->pool, WTERMSIG(status));
    } else {
        self->receipt->exit_code = WEXITSTATUS(status);
    }
    stop(self, WIFSIGNALED(status) ? END_SIGNALLED : END_EXITED,
         pool_format(self->pool, "the job %s", wait_status_describe(self->pool, status)));
}

/* A job can pass a limit and end between two looks. The kernel's accounts show it. */
static void note_usage(struct supervisor *self, const struct init_message *init_message)
{
    const struct cgroup *cgroup = &self->sandbox->cgroup;
    struct receipt *receipt = self->receipt;
    int64_t peak = cgroup_peak_memory(cgroup);
    check_limits(self);
    receipt->usage.wall_ms = init_message->wall_ms;
    receipt->usage.cpu_ms = MAX(cgroup_cpu_ms(cgroup), init_message->cpu_ms);
    receipt->usage.peak_memory_bytes =
        peak != NOT_OBSERVED ? peak : init_message->peak_memory_bytes;

    struct process_usage total = {.cpu_ms = receipt->usage.cpu_ms};
    total.memory_bytes =
        cgroup_has(cgroup, CONTROLLER_MEMORY) ? 0 : init_message->peak_memory_bytes;
    enum limit limit = limit_exceeded_by(&total, self->limits);
    if (limit != LIMIT_NONE) {
        texts_add_once(self->pool, &receipt->limits_hit, limit_name(limit));
    }
}

static void hear_from_init(struct supervisor *self)
{
    struct init_message init_message;
    struct error err;
    if (!channel_receive(&self->sandbox->channel, self->pool, &init_message_codec, &init_message,
                         NULL, &err)) {
        stop(self, END_NOT_OBSERVED, "the sandbox's init process was killed from outside");
    } else if (init_message.kind == INIT_MESSAGE_EXITED) {
        note_exit(self, &init_message);
        return;
    } else if (init_message.kind == INIT_MESSAGE_ALL_GONE) {
        note_usage(self, &init_message);
    } else {
        stop(self, END_SETUP_FAILED, init_message.text);
    }
    enter_phase(self, PHASE_OVER);
}

static void wait_for_events(struct supervisor *self)
{
    enum {
        INIT,
        CANCEL,
        DENIALS,
        STDOUT,
        STDERR
    };
    struct pollfd events[] = {
        [INIT] = {self->sandbox->channel.fd, POLLIN}, [CANCEL] = {self->cancel_fd, POLLIN},
        [DENIALS] = {self->denials_fd, POLLIN},       [STDOUT] = {self->logs[0].fd, POLLIN},
        [STDERR] = {self->logs[1].fd, POLLIN},
    };
    poll(events, COUNT_OF(events),
         clock_ms_until(MIN(self->phase_deadline_ms, self->next_watch_ms)));

    for (int i = STDOUT; i <= STDERR; i++) {
        if (events[i].revents) {
            log_pump(&self->logs[i - STDOUT]);
        }
    }
    if (events[DENIALS].revents & POLLIN) {
        denial_answer(self->denials_fd, self->pool, self->sandbox->job, self->receipt);
    } else if (events[DENIALS].revents) {
        self->denials_fd = -1;
    }
    if (events[INIT].revents) {
        hear_from_init(self);
    } else if (events[CANCEL].revents) {
        stop(self, END_CANCELLED, "the job was cancelled");
    }
}

static void keep_time(struct supervisor *self)
{
    if (self->phase != PHASE_OVER && clock_ms_until(self->next_watch_ms) == 0) {
        const struct job *job = self->sandbox->job;
        check_limits(self);
        if (job->on_progress) {
            job->on_progress(job->context, self->logs[0].kept);
        }
    }
    if (self->phase == PHASE_OVER || clock_ms_until(self->phase_deadline_ms) > 0) {
        return;
    }
    if (self->phase == PHASE_RUNNING) {
        stop_for_limit(self, LIMIT_WALL);
    } else {
        enter_phase(self, self->phase + 1);
    }
}

static void close_logs(struct supervisor *self)
{
    struct log_record *records[] = {&self->receipt->stdout_log, &self->receipt->stderr_log};
    for (size_t i = 0; i < COUNT_OF(records); i++) {
        struct log *log = &self->logs[i];
        log_close(log);
        records[i]->size = (int64_t)log->kept->size;
        records[i]->dropped_bytes = log->dropped_bytes;
        self->receipt->redactions += log->redaction.count;
        if (log->dropped_bytes > 0) {
            texts_add_once(self->pool, &self->receipt->limits_hit, limit_name(LIMIT_LOG));
        }
    }
}

static struct receipt first_entries(const struct sandbox *sandbox)
{
    struct receipt receipt = receipt_blank(NULL);
    receipt.controls = sandbox_controls(sandbox);
    receipt.program = sandbox->ready.text;
    receipt.program_sha256 = sandbox->ready.program_sha256;
    receipt.source = SOURCE_OBSERVED;
    receipt.started_at = clock_now_ms();
    return receipt;
}

void sandbox_run(struct sandbox *sandbox, int cancel_fd, struct job_result *out)
{
    const struct job *job = sandbox->job;
    int64_t started_ms = clock_monotonic_ms();
    *out = (struct job_result){.receipt = first_entries(sandbox)};
    struct supervisor self = {
        .sandbox = sandbox,
        .pool = sandbox->pool,
        .limits = &job->limits,
        .receipt = &out->receipt,
        .logs = {log_open(job, sandbox->fds.fds[READY_STDOUT], &out->logs[0]),
                 log_open(job, sandbox->fds.fds[READY_STDERR], &out->logs[1])},
        .cancel_fd = cancel_fd,
        .denials_fd = sandbox->fds.fds[READY_DENIALS],
        .phase_deadline_ms = started_ms + job->limits.wall_ms,
        .next_watch_ms = started_ms + WATCH_INTERVAL_MS,
    };
    struct statfs empty = scratch_status(&self);
    self.inodes_at_start = (int64_t)(empty.f_files - empty.f_ffree);

    sandbox_order(sandbox, ORDER_START);
    while (self.phase != PHASE_OVER) {
        wait_for_events(&self);
        keep_time(&self);
    }

    struct error err;
    if (!sandbox_tear_down(sandbox, &err)) {
        LIST_ADD(self.pool, &out->receipt.cleanup_failures, pool_text(self.pool, err.message));
    }
    out->receipt.ended_at = clock_now_ms();
    close_logs(&self);
}

void job_result_free(struct job_result *result)
{
    buffer_free(&result->logs[0]);
    buffer_free(&result->logs[1]);
}
