#include "service/identity/provider.h"

#include "base/os/clock.h"
#include "base/text/text.h"
#include "service/identity/claims.h"
#include "service/log.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#define PAUSE_MS (5 * SECOND_MS) /* from the end of one fetch to the start of the next */
#define FRESH_MS (5 * MINUTE_MS) /* how long a key that was withdrawn goes unnoticed */
#define USABLE_MS (12 * HOUR_MS) /* the same, if the issuer cannot be reached */
enum {
    MOST_WAITING = 16
};

struct provider {
    const char *url;
    atomic_int asking;
    pthread_mutex_t lock; /* of all that follows; never held across a fetch */
    pthread_cond_t fetch_ended;
    json_t *description;
    int64_t fetched_at_ms;
    int64_t next_fetch_ms;
    bool is_fetching;
    int waiting;
    bool has_failed; /* the last time */
    struct error failure;
};

struct provider *provider_new(struct pool *pool, const char *issuer_url)
{
    struct provider *provider = POOL_NEW(pool, struct provider);
    provider->url = issuer_url;
    pthread_mutex_init(&provider->lock, NULL);
    pthread_cond_init(&provider->fetch_ended, NULL);
    return provider;
}

bool provider_endpoint(const json_t *description, const char *name, const char **out,
                       struct error *err)
{
    *out = claim_string(description, name);
    return (*out && fetch_is_allowed(*out, claim_string(description, "issuer"))) ||
           error_set(err, ERROR_BUSY, "the issuer's discovery document has no https %s", name);
}

static bool discover(const char *url, json_t **out, struct error *err)
{
    AUTO_POOL pool = {0};
    AUTO_JSON *description = NULL;
    AUTO_JSON *key_set = NULL;
    struct fetch fetch = {pool_format(&pool, "%s%s.well-known/openid-configuration", url,
                                      text_ends_with(url, "/") ? "" : "/")};
    if (!fetch_json(fetch, &description, err)) {
        return false;
    }
    const char *own_name = claim_string(description, "issuer");
    if (!text_equal(own_name, url)) {
        return error_set(err, ERROR_BUSY, "it calls itself \"%.300s\"", own_name ? own_name : "");
    }
    if (!provider_endpoint(description, "jwks_uri", &fetch.url, err) ||
        !fetch_json(fetch, &key_set, err)) {
        return false;
    }
    if (!json_is_array(json_object_get(key_set, "keys"))) {
        return error_set(err, ERROR_BUSY, "%.300s has no list of keys", fetch.url);
    }
    json_object_set(description, "keys", json_object_get(key_set, "keys"));
    *out = json_incref(description);
    return true;
}

/* It is called with the lock, and lets go of it meanwhile. */
static void refresh(struct provider *self)
{
    json_t *description = NULL;
    struct error err = {0};
    self->is_fetching = true;
    pthread_mutex_unlock(&self->lock);
    if (!discover(self->url, &description, &err)) {
        err.code = ERROR_BUSY;
        error_record_context(&err, "cannot get the keys of the issuer %s", self->url);
        log_error(LEVEL_WARNING, "issuer_unavailable", &err);
    }
    pthread_mutex_lock(&self->lock);
    if (description) {
        json_decref(self->description);
        self->description = description;
        self->fetched_at_ms = clock_monotonic_ms();
    }
    self->has_failed = !description;
    self->failure = err;
    self->next_fetch_ms = clock_monotonic_ms() + PAUSE_MS;
    self->is_fetching = false;
    pthread_cond_broadcast(&self->fetch_ended);
}

static bool knows(const struct provider *self, const char *key_id, int64_t within_ms)
{
    const json_t *keys = json_object_get(self->description, "keys");
    bool has_key = !key_id;
    for (size_t i = 0; !has_key && i < json_array_size(keys); i++) {
        has_key = text_equal(claim_string(json_array_get(keys, i), "kid"), key_id);
    }
    return keys && has_key && clock_monotonic_ms() - self->fetched_at_ms < within_ms;
}

/* Returns whether the issuer was asked. Nobody joins in waiting for one that failed last time. */
static bool bring_up_to_date(struct provider *self, const char *key_id)
{
    if (!self->is_fetching && clock_ms_until(self->next_fetch_ms) == 0) {
        refresh(self);
        return true;
    }
    if (!self->is_fetching || self->has_failed || self->waiting == MOST_WAITING ||
        knows(self, key_id, USABLE_MS)) {
        return false;
    }
    self->waiting++;
    while (self->is_fetching) {
        pthread_cond_wait(&self->fetch_ended, &self->lock);
    }
    self->waiting--;
    return true;
}

bool provider_describe(struct provider *provider, const char *key_id, json_t **out,
                       struct error *err)
{
    pthread_mutex_lock(&provider->lock);
    bool was_asked = !knows(provider, key_id, FRESH_MS) && bring_up_to_date(provider, key_id);
    bool ok = knows(provider, key_id, USABLE_MS) || (was_asked && !provider->has_failed);
    if (ok) {
        *out = json_incref(provider->description);
    } else if (provider->has_failed) {
        *err = provider->failure;
    } else {
        error_record(err, ERROR_BUSY, "this key of %s is not known yet, and will be looked for",
                     provider->url);
    }
    pthread_mutex_unlock(&provider->lock);
    return ok;
}

bool provider_ask(struct provider *provider, struct fetch fetch, json_t **out, struct error *err)
{
    bool ok = ++provider->asking <= MOST_WAITING
                  ? fetch_json(fetch, out, err)
                  : error_set(err, ERROR_BUSY, "too many are waiting for %s", provider->url);
    provider->asking--;
    return ok;
}
