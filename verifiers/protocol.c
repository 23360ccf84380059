#include "verifiers/protocol.h"

static const struct field setup_fields[] = {
    FIELD(struct inspection_setup, scratch),        FIELD(struct inspection_setup, scans_malware),
    FIELD(struct inspection_setup, signatures),     FIELD(struct inspection_setup, is_resident),
    FIELD(struct inspection_setup, defers_windows),
};
const struct codec inspection_setup_codec = CODEC(struct inspection_setup, setup_fields);

static const struct field end_fields[] = {FIELD(struct worker_end, status)};
const struct codec worker_end_codec = CODEC(struct worker_end, end_fields);

static const struct field signature_fields[] = {
    FIELD(struct signature_info, folder),         FIELD(struct signature_info, problem),
    FIELD(struct signature_info, count),          TIME_FIELD(struct signature_info, built_at),
    FIELD(struct signature_info, daily_version),  FIELD(struct signature_info, identity),
    FIELD(struct signature_info, local_identity), FIELD(struct signature_info, engine_version),
    FIELD(struct signature_info, missing),        FIELD(struct signature_info, is_official),
};
const struct codec signature_codec = CODEC(struct signature_info, signature_fields);

static const struct field greeting_fields[] = {
    FIELD(struct greeting, unconfined),
    FIELD(struct greeting, confinement),
    STRUCT_FIELD(struct greeting, signatures, signature_codec),
    FIELD(struct greeting, libraries),
    FIELD(struct greeting, build),
    FIELD(struct greeting, most_files),
};
const struct codec greeting_codec = CODEC(struct greeting, greeting_fields);

static const struct field archive_limit_fields[] = {
    FIELD(struct archive_limits, max_depth),    FIELD(struct archive_limits, max_entries),
    FIELD(struct archive_limits, max_expanded), FIELD(struct archive_limits, max_ratio),
    FIELD(struct archive_limits, ratio_floor),
};
const struct codec archive_limits_codec = CODEC(struct archive_limits, archive_limit_fields);

/* All that a worker needs to know of an artifact. */
static const struct field subject_fields[] = {
    FIELD(struct artifact, path),
    ENUM_FIELD(struct artifact, kind, artifact_kind_names),
    FIELD(struct artifact, size),
    FIELD(struct artifact, target),
};
static const struct codec subject_codec = CODEC(struct artifact, subject_fields);

static const struct field plan_fields[] = {
    LIST_FIELD(struct inspection_plan, artifacts, subject_codec),
    FIELD(struct inspection_plan, declared_types),
    STRUCT_FIELD(struct inspection_plan, limits, archive_limits_codec),
    FIELD(struct inspection_plan, checks_off),
    FIELD(struct inspection_plan, secrets),
    FIELD(struct inspection_plan, yara),
    FIELD(struct inspection_plan, yara_timeout_ms),
    FIELD(struct inspection_plan, lists_members),
    FIELD(struct inspection_plan, is_scouting),
};
const struct codec inspection_plan_codec = CODEC(struct inspection_plan, plan_fields);

static const struct field survey_fields[] = {
    LIST_FIELD(struct survey, findings, finding_codec),
    FIELD(struct survey, places),
    FIELD(struct survey, is_system),
    FIELD(struct survey, yara_problem),
    FIELD(struct survey, accounts),
};
const struct codec survey_codec = CODEC(struct survey, survey_fields);

static const struct field batch_file_fields[] = {FIELD(struct batch_file, index)};
static const struct codec batch_file_codec = CODEC(struct batch_file, batch_file_fields);

static const struct field batch_fields[] = {
    LIST_FIELD(struct batch, files, batch_file_codec),
    FIELD(struct batch, has_more),
    FIELD(struct batch, recalls_scans),
};
const struct codec batch_codec = CODEC(struct batch, batch_fields);

static const struct field progress_update_fields[] = {
    FIELD(struct progress_update, name),     FIELD(struct progress_update, bytes),
    FIELD(struct progress_update, has_more), FIELD(struct progress_update, asks),
    FIELD(struct progress_update, clean),
};
const struct codec progress_update_codec = CODEC(struct progress_update, progress_update_fields);

static const struct field recalled_fields[] = {FIELD(struct recalled_scans, are_clean)};
const struct codec recalled_scans_codec = CODEC(struct recalled_scans, recalled_fields);

static const struct field file_result_fields[] = {
    FIELD(struct file_result, media_type),
    LIST_FIELD(struct file_result, findings, finding_codec),
    FIELD(struct file_result, members),
    FIELD(struct file_result, scanned_in_parts),
    FIELD(struct file_result, is_abridged),
    FIELD(struct file_result, recalled_scans),
    FIELD(struct file_result, reused_from),
    FIELD(struct file_result, accounts),
    LIST_FIELD(struct file_result, index, indexed_member_codec),
    FIELD(struct file_result, is_index_cut),
};
const struct codec file_result_codec = CODEC(struct file_result, file_result_fields);

static const struct field results_fields[] = {LIST_FIELD(struct results, files, file_result_codec)};
const struct codec results_codec = CODEC(struct results, results_fields);
