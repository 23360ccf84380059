#include "runner/network/protocol.h"

static const struct field setup_fields[] = {
    LIST_FIELD(struct broker_setup, rules, network_rule_codec),
    FIELD(struct broker_setup, secrets),
};
const struct codec broker_setup_codec = CODEC(struct broker_setup, setup_fields);

static const struct field ready_fields[] = {FIELD(struct broker_ready, certificate)};
const struct codec broker_ready_codec = CODEC(struct broker_ready, ready_fields);

static const struct field log_fields[] = {
    FIELD(struct log_entry, number),
    STRUCT_FIELD(struct log_entry, event, network_event_codec),
};
const struct codec log_entry_codec = CODEC(struct log_entry, log_fields);

static const struct field fetch_fields[] = {
    FIELD(struct fetch_request, url),
    FIELD(struct fetch_request, max_bytes),
    FIELD(struct fetch_request, credential_header),
};
const struct codec fetch_request_codec = CODEC(struct fetch_request, fetch_fields);
