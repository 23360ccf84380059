#include "runner/network/protocol.h"

static const struct field rule_fields[] = {
    FIELD(struct network_rule, host),
    FIELD(struct network_rule, port),
    FIELD(struct network_rule, methods),
    FIELD(struct network_rule, addresses),
    FIELD(struct network_rule, max_requests),
    FIELD(struct network_rule, max_bytes),
    FIELD(struct network_rule, expires_after_ms),
    TIME_FIELD(struct network_rule, expires_at),
};
static const struct codec rule_codec = CODEC(struct network_rule, rule_fields);

static const struct field setup_fields[] = {LIST_FIELD(struct broker_setup, rules, rule_codec)};
const struct codec broker_setup_codec = CODEC(struct broker_setup, setup_fields);

static const struct field log_fields[] = {
    FIELD(struct log_entry, number),
    STRUCT_FIELD(struct log_entry, event, network_event_codec),
};
const struct codec log_entry_codec = CODEC(struct log_entry, log_fields);

static const struct field fetch_fields[] = {
    FIELD(struct fetch_request, url),
    FIELD(struct fetch_request, max_bytes),
};
const struct codec fetch_request_codec = CODEC(struct fetch_request, fetch_fields);
