#include "store/records/verification.h"

static const char *const kind_names[] = {"verifier", "oracle", NULL};

static const struct field checker_fields[] = {
    FIELD(struct checker, name),
    FIELD(struct checker, version),
    FIELD(struct checker, sha256),
    FIELD(struct checker, config_sha256),
};
static const struct codec checker_codec = CODEC(struct checker, checker_fields);

static const struct field verification_fields[] = {
    FIELD(struct verification, id),
    FIELD(struct verification, round),
    FIELD(struct verification, check),
    ENUM_FIELD(struct verification, kind, kind_names),
    ENUM_FIELD(struct verification, verdict, verdict_names),
    LIST_FIELD(struct verification, findings, finding_codec),
    FIELD(struct verification, covered),
    STRUCT_FIELD(struct verification, checker, checker_codec),
    FIELD(struct verification, evidence),
    FIELD(struct verification, not_covered),
    TIME_FIELD(struct verification, time),
    FIELD(struct verification, artifact_set),
    FIELD(struct verification, media_types),
    FIELD(struct verification, entry),
    FIELD(struct verification, advisory),
    FIELD(struct verification, paths),
    FIELD(struct verification, digests),
    FIELD(struct verification, also_covers),
    FIELD(struct verification, log),
    LIST_FIELD(struct verification, attachments, artifact_codec),
    LIST_FIELD(struct verification, network, network_event_codec),
};
const struct codec verification_codec = CODEC(struct verification, verification_fields);

static const struct field expectation_fields[] = {
    FIELD(struct expectation, paths),
    FIELD(struct expectation, oracles),
    FIELD(struct expectation, is_exempt),
    FIELD(struct expectation, carried),
};
static const struct codec expectation_codec = CODEC(struct expectation, expectation_fields);

static const struct field round_fields[] = {
    FIELD(struct round, number),
    TIME_FIELD(struct round, time),
    STRUCT_FIELD(struct round, policy, stored_policy_codec),
    FIELD(struct round, actor),
    FIELD(struct round, verifiers),
    LIST_FIELD(struct round, expectations, expectation_codec),
    FIELD(struct round, evidence_folder),
    FIELD(struct round, release_within_ms),
};
const struct codec round_codec = CODEC(struct round, round_fields);
