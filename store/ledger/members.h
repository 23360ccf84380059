/*
 * The index of what artifacts hold at any depth. It goes by the artifact's digest, so the same
 * bytes are listed once, and it outlasts them. It is derived, and no part of the chain.
 */
#pragma once

#include "store/ledger/ledger.h"

struct indexed_member {
    const char *path; /* within the artifact, with "!/" between archives */
    struct digest sha256;
};

struct indexed_members {
    LIST_OF(struct indexed_member);
};

extern const struct codec indexed_member_codec;

struct artifact_index {
    struct digest artifact;
    struct indexed_members members;
};

/* What one round found. */
struct member_index {
    LIST_OF(struct artifact_index);
    enum {
        INDEX_UNCHANGED,
        INDEX_PARTIAL, /* a worker failed on some file, or its list was too long */
        INDEX_WHOLE,
    } extent;
};

/* Needs a transaction. */
bool members_put(const struct ledger *ledger, const char *attempt_id,
                 const struct member_index *index, struct error *err);

/* The files of an attempt, at any depth, that are also artifacts of a run that was withdrawn. */
struct withdrawn_share {
    const char *run_id;
    const char *example; /* a path in the attempt */
    int64_t count;
};

struct withdrawn_shares {
    LIST_OF(struct withdrawn_share);
};

/* Within the attempt's project. Empty files do not count. */
bool members_find_withdrawn(const struct ledger *ledger, struct pool *pool, const char *attempt_id,
                            struct withdrawn_shares *out, struct error *err);
