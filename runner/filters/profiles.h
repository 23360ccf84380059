/* Which system calls each kind of confined process may make. compile.c turns these into BPF. */
#pragma once

#include "runner/confine/filter.h"

#include <seccomp.h>

/* A rule for the calls named in `syscalls`, separated by spaces, if the conditions hold. */
struct syscall_rule {
    const char *syscalls;
    uint32_t action;
    struct scmp_arg_cmp conditions[2]; /* a zero `op` is no condition */
};

/* Each table ends with a NULL `syscalls`, and each list of tables with NULL. */
struct profile {
    uint32_t otherwise;
    const struct syscall_rule *exceptions[4]; /* tried first */
    const struct syscall_rule *rules[8];
};

extern const struct profile profiles[FILTER_COUNT];

/* A job that tries one of these has broken its policy. Other denied calls are only counted. */
extern const char forbidden_syscalls[];
