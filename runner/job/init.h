/* Process 1 of a sandbox, and what passes between it and the supervisor. Private to runner/job. */
#pragma once

#include "base/os/channel.h"
#include "runner/confine/view.h"
#include "runner/job/cgroup.h"
#include "runner/job/job.h"

enum {
    JOB_USER_ID = 1000,
    JOB_PROXY_PORT = 3128,
    GRACE_MS = 2000 /* between SIGTERM and SIGKILL */
};

/* Orders are single bytes. A closed channel means that the supervisor has died. */
enum order {
    ORDER_SET_UP = 'u', /* the user is mapped */
    ORDER_START = 's',
    ORDER_TERMINATE = 't',
    ORDER_KILL = 'k',
};

enum init_message_kind {
    INIT_MESSAGE_FAILED,     /* the sandbox or the program could not be set up */
    INIT_MESSAGE_NO_COMMAND, /* there is no such program in the sandbox */
    INIT_MESSAGE_READY,      /* carries the descriptors below */
    INIT_MESSAGE_EXITED,     /* the job's first process has ended */
    INIT_MESSAGE_ALL_GONE,   /* after ORDER_TERMINATE: so has every other */
};

struct init_message {
    enum init_message_kind kind;
    const char *text; /* the reason for a failure, or the program's path */
    struct digest program_sha256;
    const char *remedy; /* for a failure that is not the host's */
    int64_t wait_status;
    int64_t wall_ms; /* since the start */
    int64_t cpu_ms;
    int64_t peak_memory_bytes; /* of the largest single process */
};

extern const struct codec init_message_codec;

enum ready_fd {
    READY_OUTPUT,
    READY_PROC,
    READY_DENIALS,
    READY_STDOUT,
    READY_STDERR,
    READY_PROXY, /* only with wants_proxy */
    READY_FD_COUNT,
};

struct init_plan {
    const struct job *job;
    struct view view;
    struct cgroup *cgroup;
    char **environment;
    const char *search_path;
    bool drops_groups;
    struct channel channel;
};

__attribute__((noreturn)) void init_main(struct init_plan *plan);

/* Builds the sandbox's files and network. Fills in READY_OUTPUT, READY_PROC and READY_PROXY. */
bool interior_build(struct init_plan *plan, int *ready_fds, struct error *err);
