/* What the broker and the fetcher are told. Each answers with a helper_report. */
#pragma once

#include "runner/network/rule.h"
#include "store/records/receipt.h"

/* The broker's first message. A later, empty one brings its listening socket and its log file. */
struct broker_setup {
    struct network_rules rules;
    struct pairs secrets; /* those that the rules name */
};

/* Follows its first report, if that was good. */
struct broker_ready {
    const char *certificate; /* of its authority, in PEM; NULL if no rule ends TLS */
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
    const char *credential_header; /* for the URL's own origin alone; may be NULL */
};

extern const struct codec broker_setup_codec;
extern const struct codec broker_ready_codec;
extern const struct codec log_entry_codec;
extern const struct codec fetch_request_codec;
