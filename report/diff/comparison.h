/* How one run's artifacts differ from another's. */
#pragma once

#include "quarantine/release/last_release.h"
#include "quarantine/review/reading.h"
#include "verifiers/compare/change.h"

struct changes {
    LIST_OF(struct change *);
};

struct artifact_change {
    struct change *change;
    struct changes members; /* that differ, at every depth, by path */
};

struct comparison {
    const char *before; /* attempts' ids */
    const char *after;
    struct highlights highlights; /* by kind */
    struct {
        LIST_OF(struct artifact_change);
    } changes; /* by path */
    int64_t unchanged;
    bool is_cut; /* a higher limit would show more */
};

/* The patches take up at most `limit` bytes in all. A file that cannot be read gets a note. */
bool gate_diff(const struct gate *gate, const struct run *before, const struct run *after,
               int64_t limit, struct comparison *out, struct error *err);

/* Adds each finding of the newest round of `after` that `before` did not have. */
void highlight_new_findings(struct pool *pool, const struct run *before, const struct run *after,
                            struct highlights *out);

/* Gives an archive the rows of its changed members as a patch. Returns how much room that took. */
int64_t list_members(struct pool *pool, struct artifact_change *artifact, int64_t room);

/* A new reference. */
json_t *report_comparison(const struct comparison *comparison);
bool comparison_from_report(struct pool *pool, const json_t *report, struct comparison *out,
                            struct error *err);
