/* A verification is one check's verdict, with its evidence. */
#pragma once

#include "store/records/receipt.h"
#include "store/records/request.h"

enum check_kind {
    CHECK_VERIFIER,
    CHECK_ORACLE,
};

struct checker {
    const char *name;
    const char *version;
    struct digest sha256;        /* of a plugin's bytes as loaded */
    struct digest config_sha256; /* of its `with` and its files */
};

struct verification {
    int64_t id; /* from 1, within the attempt */
    int64_t round;
    const char *check;
    enum check_kind kind;
    enum verdict verdict;
    struct findings findings;
    const char *covered; /* in words */
    struct checker checker;
    struct pairs evidence;
    struct texts not_covered;
    int64_t time;

    /* A verifier checks all of the artifacts, and names them by their artifacts_digest. */
    struct digest artifact_set;
    struct texts media_types; /* the `type` verifier's, one for each artifact; "" for none */

    /* An oracle checks those that it was called for. */
    const char *entry; /* its place in the policy, such as "outputs[0].oracles[1]" */
    bool advisory;
    struct texts paths;
    struct texts digests; /* one for each path */
    struct texts also_covers;
    const char *log;
    struct artifacts attachments;
    struct network_events network; /* what its programs asked of the broker */
};

struct verifications {
    LIST_OF(struct verification);
};

/* What the policy asks of the artifacts that one of its outputs matches. */
struct expectation {
    struct texts paths;
    struct texts oracles; /* the entries of those that are not advisory */
    bool is_exempt;       /* `oracles: none` */
    struct texts carried; /* empty folders and links to no file: they stand or fall with `paths` */
};

/* One pass of verification. It is recorded first, so that a check that never answers is noticed. */
struct round {
    int64_t number;
    int64_t time;
    struct stored_policy policy;
    const char *actor;
    struct texts verifiers; /* all are required */
    struct {
        LIST_OF(struct expectation);
    } expectations;
    const char *evidence_folder; /* where a release has the attachments; NULL for nowhere */
    int64_t release_within_ms;   /* how long its verifications are good for */
};

extern const struct codec verification_codec;
extern const struct codec round_codec;
