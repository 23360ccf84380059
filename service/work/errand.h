/*
 * What the service asks of holdgate-clerk. Jobs and checks fork, take signals and can crash, so
 * each errand has a process of its own, which dies with the service.
 */
#pragma once

#include "base/data/codec.h"

enum errand_kind {
    ERRAND_WORK, /* on an attempt in the queue */
    ERRAND_REVERIFY,
    ERRAND_SETTLE,
    ERRAND_COLLECT,
};

struct errand {
    enum errand_kind kind;
    const char *attempt_id;
    const char *policy_path;
    const char *actor;
    const char *project;
    const char *store;
    const char *signatures;
};

struct errand_result {
    const char *summary; /* the state that the run came to, or what was collected */
    const char *message; /* if it failed */
    const char *remedy;
    enum error_code code;
};

extern const struct codec errand_codec;
extern const struct codec errand_result_codec;
