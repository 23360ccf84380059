/* One pass over a table, which holds each row against the rules and keeps the totals. */
#pragma once

#include "rules.h"
#include "seen.h"

#define NOT_PRESENT SIZE_MAX

/* The faults of one kind. Only the first few become findings. */
struct tally {
    uint64_t failed;
    uint64_t undecided;
};

struct column {
    const struct column_rule *rule;
    size_t position; /* or NOT_PRESENT */
    char decimal_mark;
    bool was_surveyed; /* for its decimal mark */
    struct seen allowed;
    struct seen seen;
    struct decimal sum;
    bool has_unread_cells;
    struct tally tally;
};

struct scan {
    const holdgate_call *call;
    const holdgate_file *file;
    const struct rules *rules;
    const holdgate_file *subject; /* `file`, unless that is an input which it is compared with */

    struct csv_layout layout;
    struct column *columns; /* one for each of the rules' */
    uint64_t rows;
    struct tally tally;
    bool has_uneven_rows;
};

/* Fills in all but the first four members. False if it did not reach the end, and has said why. */
bool scan_run(struct scan *scan);
void scan_free(struct scan *scan);

/* A fault in an input leaves the subject UNKNOWN, whatever `verdict` says. */
void scan_report(const struct scan *scan, struct tally *tally, holdgate_verdict verdict,
                 const char *rule, uint64_t line, const char *format, ...) PRINTF_LIKE(6, 7);
