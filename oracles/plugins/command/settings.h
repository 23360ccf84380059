/* The command oracle's options. */
#pragma once

#include "base/text/glob.h"
#include "results.h"

struct settings {
    const char *program;
    bool appends_paths;
    bool wants_last_release;
    bool means_fail[256]; /* by exit code */
    results_reader *read; /* NULL if it answers by its exit code */
    struct globs results; /* none for standard output */
    struct threshold threshold;
    uint64_t min_tests;
    struct globs attachments;
};

extern const holdgate_option settings_options[];

/* If it returns false, it has reported why. */
bool settings_read(const holdgate_call *call, struct pool *pool, struct settings *out);
