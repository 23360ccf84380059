/* Holding files against an attestation, with no store and no network. */
#pragma once

#include "report/attest/key.h"
#include "report/attest/statement.h"

enum fault_kind {
    FAULT_SIGNATURE, /* or no envelope to find one in */
    FAULT_STATEMENT,
    FAULT_VERDICT,
    FAULT_FILE,
};

extern const char *const fault_kind_names[];

struct fault {
    enum fault_kind kind;
    const char *path; /* for FAULT_FILE */
    const char *message;
};

/* The files are vouched for if there are no faults. */
struct attestation_check {
    struct {
        LIST_OF(struct fault);
    } faults;
    bool has_claim; /* a statement of ours, under a good signature */
    struct statement_claim claim;
    size_t matched;
};

/*
 * With a folder among `paths`, they must be the subjects exactly. Otherwise each must be one of
 * them. Fails only if a path cannot be read: whatever is wrong with the contents is a fault.
 */
bool attestation_check(struct pool *pool, const struct key *key, const char *attestation_path,
                       const struct texts *paths, struct attestation_check *out, struct error *err);

/* A new reference. */
json_t *attestation_check_report(const struct attestation_check *check);
