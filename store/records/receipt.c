#include "store/records/receipt.h"

static const char *const source_names[] = {"not_observed", "observed", "reported", NULL};

const char *const end_names[] = {
    "not_observed", "exited", "signalled", "timed_out", "cancelled", "limit", "setup_failed", NULL,
};

static const struct field usage_fields[] = {
    OPTIONAL_FIELD(struct usage, wall_ms),
    OPTIONAL_FIELD(struct usage, cpu_ms),
    OPTIONAL_FIELD(struct usage, peak_memory_bytes),
    OPTIONAL_FIELD(struct usage, disk_bytes),
};
static const struct codec usage_codec = CODEC(struct usage, usage_fields);

static const struct field log_fields[] = {
    FIELD(struct log_record, sha256),
    FIELD(struct log_record, size),
    FIELD(struct log_record, dropped_bytes),
};
static const struct codec log_codec = CODEC(struct log_record, log_fields);

static const struct field denial_fields[] = {
    FIELD(struct denial, syscall),
    FIELD(struct denial, count),
    FIELD(struct denial, forbidden),
};
static const struct codec denial_codec = CODEC(struct denial, denial_fields);

static const struct field network_event_fields[] = {
    TIME_FIELD(struct network_event, at),    FIELD(struct network_event, method),
    FIELD(struct network_event, host),       FIELD(struct network_event, port),
    FIELD(struct network_event, address),    FIELD(struct network_event, allowed),
    FIELD(struct network_event, was_sent),   FIELD(struct network_event, reason),
    FIELD(struct network_event, bytes_sent), FIELD(struct network_event, bytes_received),
    FIELD(struct network_event, path),       FIELD(struct network_event, rule),
    FIELD(struct network_event, credential), FIELD(struct network_event, tolerated),
};
const struct codec network_event_codec = CODEC(struct network_event, network_event_fields);

static const struct field credential_event_fields[] = {
    TIME_FIELD(struct credential_event, at), FIELD(struct credential_event, secret),
    FIELD(struct credential_event, action),  FIELD(struct credential_event, succeeded),
    FIELD(struct credential_event, detail),
};
const struct codec credential_event_codec = CODEC(struct credential_event, credential_event_fields);

static const struct field receipt_fields[] = {
    ENUM_FIELD(struct receipt, end, end_names),
    ENUM_FIELD(struct receipt, source, source_names),
    FIELD(struct receipt, executor),
    FIELD(struct receipt, reported_breach),
    FIELD(struct receipt, report_sha256),
    FIELD(struct receipt, cause),
    FIELD(struct receipt, remedy),
    OPTIONAL_FIELD(struct receipt, exit_code),
    FIELD(struct receipt, signal),
    TIME_FIELD(struct receipt, started_at),
    TIME_FIELD(struct receipt, ended_at),
    STRUCT_FIELD(struct receipt, usage, usage_codec),
    FIELD(struct receipt, limits_hit),
    FIELD(struct receipt, denied_syscalls),
    LIST_FIELD(struct receipt, denials, denial_codec),
    FIELD(struct receipt, controls),
    FIELD(struct receipt, program),
    FIELD(struct receipt, program_sha256),
    STRUCT_FIELD(struct receipt, stdout_log, log_codec),
    STRUCT_FIELD(struct receipt, stderr_log, log_codec),
    FIELD(struct receipt, redactions),
    LIST_FIELD(struct receipt, network, network_event_codec),
    FIELD(struct receipt, cleanup_failures),
};
const struct codec receipt_codec = CODEC(struct receipt, receipt_fields);

struct receipt receipt_blank(const char *cause)
{
    return (struct receipt){
        .end = END_NOT_OBSERVED,
        .cause = cause,
        .exit_code = NOT_OBSERVED,
        .usage = {NOT_OBSERVED, NOT_OBSERVED, NOT_OBSERVED, NOT_OBSERVED},
    };
}

bool receipt_exited_zero(const struct receipt *receipt)
{
    return receipt->end == END_EXITED && receipt->exit_code == 0;
}
