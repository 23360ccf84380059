/* How the operator wants the service run. */
#pragma once

#include "base/data/codec.h"

#define DEFAULT_LISTEN "127.0.0.1:7420"

struct settings {
    const char *store;
    const char *policies;
    const char *signatures; /* overrides every policy's; this and all other texts may be NULL */
    const char *listen;
    const char *url;
    const char *tls_certificate;
    const char *tls_key;
    const char *signing_key;
    const char *signer;
    const char *identities;
    const char *webhook;
    const char *webhook_secret;
    const char *work; /* which runs it takes: see settings_check */
    int64_t workers;  /* 0: one for each core */
    int64_t queue;
    int64_t max_upload_bytes;
    int64_t client_timeout_ms;
    int64_t drain_ms;
    int64_t gc_every_ms;
    int64_t recheck_every_ms;
    bool is_worker_only; /* it answers no requests */
    bool wants_json;
    bool is_quiet;
};

extern const struct codec settings_codec;

struct settings settings_default(void);
bool settings_check(const struct settings *settings, struct error *err);
