/* What is said about a run: an in-toto Statement v1, with one of four predicates. */
#pragma once

#include "base/data/buffer.h"
#include "quarantine/gate.h"

enum predicate {
    PREDICATE_HOLDGATE,
    PREDICATE_PROVENANCE,
    PREDICATE_SUMMARY,
    PREDICATE_COMPACT,
};

/* Ends with NULL. */
extern const char *const predicate_names[];

/* What every predicate tells a verifier. */
struct statement_claim {
    enum predicate predicate;
    const char *attempt_id;
    enum state state;
    struct texts not_covered;
    struct artifacts subjects;
};

/* `out` must be empty. ERROR_REFUSED if the run's state does not allow that predicate. Stops where
 * no envelope would hold it. */
bool statement_write(const struct gate *gate, const struct run *run, enum predicate predicate,
                     struct buffer *out, struct error *err);
bool statement_read(struct pool *pool, const struct buffer *text, struct statement_claim *out,
                    struct error *err);
