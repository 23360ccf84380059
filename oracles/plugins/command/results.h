/* What a tool said in SARIF or JUnit XML, in one form. */
#pragma once

#include "base/data/list.h"

#include <holdgate/oracle.h>

enum level {
    LEVEL_INVALID,
    LEVEL_NONE,
    LEVEL_NOTE,
    LEVEL_WARNING,
    LEVEL_ERROR
};

/* The least that fails. */
struct threshold {
    enum level level;
    double severity; /* negative if levels alone decide */
};

struct result {
    holdgate_verdict verdict;
    const char *rule;
    const char *message;
    const char *path; /* as the tool wrote it, or NULL */
    uint64_t line;
    const char *trace; /* all that a failed test said, or NULL */
};

struct results {
    struct pool *pool;
    struct threshold threshold;
    LIST_OF(struct result);
    struct texts tools;
    uint64_t tests_run;
    uint64_t tests_skipped;
};

/* Adds what one document says. Returns why it cannot be read to its end, or NULL. */
typedef const char *results_reader(struct results *results, const char *text, size_t size);
results_reader sarif_read;
results_reader junit_read;

enum level sarif_level(const char *name);
/* A score from 0 to 10, or -1 for NULL and for any other text. */
double sarif_severity(const char *text);
