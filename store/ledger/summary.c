/* A row of the list of runs, as any back end gives it. */
#include "store/ledger/ledger.h"

static const struct field summary_fields[] = {
    FIELD(struct run_summary, run_id),
    FIELD(struct run_summary, attempt_id),
    FIELD(struct run_summary, state),
    FIELD(struct run_summary, reason),
    FIELD(struct run_summary, policy),
    FIELD(struct run_summary, actor),
    FIELD(struct run_summary, created_at),
    FIELD(struct run_summary, labels),
    FIELD(struct run_summary, version),
    LIST_FIELD(struct run_summary, causes, cause_codec),
    STRUCT_FIELD(struct run_summary, deferral, outcome_codec),
    FIELD(struct run_summary, accepted_by),
    FIELD(struct run_summary, released),
    FIELD(struct run_summary, matched),
    FIELD(struct run_summary, warnings),
    TIME_FIELD(struct run_summary, checked_at),
    FIELD(struct run_summary, release_within_ms),
    FIELD(struct run_summary, has_expired),
};
const struct codec run_summary_codec = CODEC(struct run_summary, summary_fields);
