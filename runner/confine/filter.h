/* The seccomp filters, which runner/filters/ describes and compiles. */
#pragma once

#include "base/error.h"

#include <linux/filter.h>

enum filter {
    FILTER_JOB,
    FILTER_WORKER,
    FILTER_UNPACKER,
    FILTER_NETWORK,
    FILTER_ORACLE,
    FILTER_ORACLE_WITH_SIGNALS, /* where Landlock keeps signals inside */
    FILTER_COUNT,
};

extern const struct sock_fprog compiled_filters[FILTER_COUNT];
/* By number, with gaps. */
extern const char *const syscall_names[];
extern const size_t syscall_name_count;
extern const char syscalls_forbidden_to_jobs[];

/* Gives up every capability, and any way of gaining one. Must come before a filter. */
bool privileges_drop(struct error *err);

/* With `out_listener`, each denied call waits for an answer on that descriptor. */
bool filter_load(enum filter filter, int *out_listener, struct error *err);
