/*
 * What the service asks of holdgate-worker. Jobs and checks fork, take signals and can crash, so
 * each task has a process of its own, which dies with the service.
 */
#pragma once

#include "quarantine/gate.h"

enum task_kind {
    TASK_WORK, /* on an attempt in the queue */
    TASK_REVERIFY,
    TASK_RECOVER,
    TASK_COLLECT,
};

struct task {
    enum task_kind kind;
    const char *attempt_id;
    const char *policy_path;
    struct caller caller; /* no client, for the service's own tasks */
    const char *store;
    const char *signatures;
};

struct task_result {
    const char *summary; /* the state that the run came to, or what was collected */
    const char *message; /* if it failed */
    const char *remedy;
    enum error_code code;
};

extern const struct codec task_codec;
extern const struct codec task_result_codec;
