/*
 * What the service asks of holdgate-worker. Jobs and checks fork, take signals and can crash, so
 * they have a process of their own, which does one task after another and dies with the service.
 */
#pragma once

#include "quarantine/gate.h"

enum task_kind {
    TASK_WORK, /* on the queue. It answers twice if it claims an attempt: at once, and when done */
    TASK_REVERIFY,
    TASK_RECHECK,
    TASK_PUBLISH,
    TASK_RECALL,
    TASK_RECOVER,
    TASK_COLLECT,
    TASK_TRY_SANDBOX,
};

struct task {
    enum task_kind kind;
    const char *attempt_id;
    const char *policy_path;
    const char *target;   /* to publish to */
    struct caller caller; /* no client, for the service's own tasks */
    struct work_kinds takes;
    const char *store;
    const char *policies;
    const char *signatures;
    const char *signatures_sha256; /* see gate_recheck */
    const char *signing_key;
    const char *signer;
};

struct task_result {
    const char *summary; /* the attempt that was claimed, its new state, or what was collected */
    bool is_large;       /* of a claim */
    const char *message; /* if it failed */
    const char *remedy;
    enum error_code code;
    int64_t errnum;
};

extern const struct codec task_codec;
extern const struct codec task_result_codec;
