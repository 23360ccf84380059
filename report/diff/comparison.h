/* How one run's artifacts differ from another's. */
#pragma once

#include "quarantine/review/reading.h"

/* A path that differs. That is decided by the records alone, so masking hides no change. */
struct change {
    const char *path;
    const struct artifact *before; /* NULL if it was added */
    const struct artifact *after;  /* NULL if it was removed */
    struct texts aspects;          /* added, removed, kind; or any of content, mode, target */
    const char *patch;             /* hunks of a unified diff of the inert texts, or NULL */
    struct texts notes;            /* what the patch leaves out, or why there is none */
};

struct comparison {
    const char *before; /* attempts' ids */
    const char *after;
    struct {
        LIST_OF(struct change);
    } changes; /* by path */
    int64_t unchanged;
    bool is_cut; /* the patches reached their limit */
};

/* The patches take up at most `limit` bytes in all. A file that cannot be read gets a note. */
bool gate_diff(const struct gate *gate, const struct run *before, const struct run *after,
               int64_t limit, struct comparison *out, struct error *err);

/* The newest other run, of a policy with the same name, that was released. */
bool gate_last_released(const struct gate *gate, const struct run *run, struct run *out,
                        struct error *err);

/* A new reference. */
json_t *report_comparison(const struct comparison *comparison);
bool comparison_from_report(struct pool *pool, const json_t *report, struct comparison *out,
                            struct error *err);
