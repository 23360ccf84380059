/* What every format says of a run or a scan, so that they cannot disagree. No text is escaped. */
#pragma once

#include "quarantine/review/summary.h"

/* One of the four verdicts, or one check. */
struct answer_row {
    const char *name;
    const char *detail;
    enum verdict verdict;
    bool is_binding;                         /* anything but PASS keeps the run from release */
    const struct verification *verification; /* for a check */
};

struct answer_rows {
    LIST_OF(struct answer_row);
};

/* Findings of one rule with one verdict, all waived or none. */
struct finding_group {
    const char *rule;
    enum verdict verdict;
    bool is_waived;
    const char *remedy; /* NULL unless they block */
    struct findings findings;
};

struct outline {
    struct summary summary;
    bool is_scan;
    enum verdict verdict;        /* PASS only if the run may be released, or the scan passed */
    const char *state;           /* for a scan, its verdict */
    const char *headline;        /* what the state means, in a few words of our own */
    const char *reason;          /* may be NULL */
    struct answer_rows verdicts; /* none for a scan */
    struct answer_rows checks;   /* of the newest round, the worst first */
    struct {
        LIST_OF(struct finding_group);
    } groups; /* the worst first */
    struct pairs facts;
};

struct outline outline_of(struct pool *pool, const struct run *run);

/* "3 artifacts, 12 KiB" */
const char *outline_artifacts(struct pool *pool, const struct run *run);
/* Its media type, or what it is instead of a file. May be NULL. */
const char *outline_artifact_type(struct pool *pool, const struct run *run,
                                  const struct artifact *artifact);
