/* What the broker and the fetcher are told. Each answers with a helper_report. */
#pragma once

#include "runner/network/rule.h"
#include "store/records/receipt.h"

/* Comes with the listening socket, and then the file to which the broker appends its log. */
struct broker_setup {
    struct network_rules rules;
};

/* One line of that log. A later line with the same number replaces an earlier one. */
struct log_entry {
    int64_t number; /* from 0, without gaps */
    struct network_event event;
};

/* Comes with the file to write to. */
struct fetch_request {
    const char *url;
    int64_t max_bytes;
};

extern const struct codec broker_setup_codec;
extern const struct codec log_entry_codec;
extern const struct codec fetch_request_codec;
