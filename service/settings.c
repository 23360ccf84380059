#include "service/settings.h"

#include "base/text/text.h"

enum {
    MOST_WORKERS = 256
};

static const struct field settings_fields[] = {
    FIELD(struct settings, store),
    FIELD(struct settings, policies),
    FIELD(struct settings, signatures),
    FIELD(struct settings, listen),
    FIELD(struct settings, url),
    FIELD(struct settings, tls_certificate),
    FIELD(struct settings, tls_key),
    FIELD(struct settings, signing_key),
    FIELD(struct settings, signer),
    FIELD(struct settings, identities),
    FIELD(struct settings, webhook),
    FIELD(struct settings, webhook_secret),
    FIELD(struct settings, work),
    FIELD(struct settings, workers),
    FIELD(struct settings, queue),
    FIELD(struct settings, max_upload_bytes),
    FIELD(struct settings, client_timeout_ms),
    FIELD(struct settings, drain_ms),
    FIELD(struct settings, gc_every_ms),
    FIELD(struct settings, recheck_every_ms),
    FIELD(struct settings, is_worker_only),
    FIELD(struct settings, wants_json),
    FIELD(struct settings, is_quiet),
};
const struct codec settings_codec = CODEC(struct settings, settings_fields);

struct settings settings_default(void)
{
    return (struct settings){
        .queue = 1000,
        .max_upload_bytes = 16 * GIB,
        .client_timeout_ms = 30 * SECOND_MS,
        .drain_ms = MINUTE_MS,
        .gc_every_ms = HOUR_MS,
        .recheck_every_ms = 30 * SECOND_MS,
    };
}

bool settings_check(const struct settings *settings, struct error *err)
{
    const struct {
        bool holds;
        const char *otherwise;
    } demands[] = {
        {settings->policies != NULL,
         settings->is_worker_only ? "worker needs --policies DIR" : "serve needs --policies DIR"},
        {!settings->work || text_is_one_of(settings->work, "all jobs checks none"),
         "--work takes all, jobs, checks or none"},
        {!settings->tls_certificate == !settings->tls_key, "--tls-cert and --tls-key go together"},
        {!settings->webhook == !settings->webhook_secret,
         "--webhook and --webhook-secret go together"},
        {settings->workers <= MOST_WORKERS, "--workers takes at most 256"},
        {settings->client_timeout_ms > 0, "--client-timeout cannot be 0"},
        {settings->max_upload_bytes > 0, "--max-upload cannot be 0"},
    };
    for (size_t i = 0; i < COUNT_OF(demands); i++) {
        if (!demands[i].holds) {
            return error_set(err, ERROR_USAGE, "%s", demands[i].otherwise);
        }
    }
    return true;
}
