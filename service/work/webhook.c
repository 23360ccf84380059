#include "service/work/webhook.h"

#include "base/os/clock.h"
#include "base/os/fd.h"
#include "base/text/encode.h"
#include "base/text/text.h"
#include "report/json.h"
#include "service/log.h"
#include "store/ledger/events.h"
#include "store/ledger/lease.h"

#include <curl/curl.h>
#include <fcntl.h>
#include <inttypes.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <poll.h>
#include <string.h>

#define BOOKMARK "webhook"
#define ENCODED_SECRET "whsec_"
#define POST_TIMEOUT_MS (15 * SECOND_MS)
#define LONGEST_PAUSE_MS (5 * MINUTE_MS)
enum {
    SHORTEST_SECRET = 16
};

struct webhook {
    struct service *service;
    struct store *store;
    struct buffer secret;
    CURL *curl;
    struct lease lease; /* of several nodes, only its holder posts */
    int64_t delivered;  /* the id of the last event that was */
};

static bool read_secret(const char *path, struct buffer *out, struct error *err)
{
    AUTO_BUFFER text = {0};
    if (!file_read(AT_FDCWD, path, (size_t)KIB, &text)) {
        error_record_errno(err, "cannot read the webhook's secret %s", path);
        return error_blame(err, ERROR_INPUT);
    }
    const char *secret = buffer_text(&text);
    size_t size = strcspn(secret, "\r\n");
    size_t prefix = strlen(ENCODED_SECRET);
    if (!text_starts_with(secret, ENCODED_SECRET)) {
        buffer_add(out, secret, size);
    } else if (!base64_decode(secret + prefix, size - prefix, out)) {
        return error_set(err, ERROR_INPUT, "%s has no base64 after " ENCODED_SECRET, path);
    }
    return out->size >= SHORTEST_SECRET ||
           error_set(err, ERROR_INPUT, "the secret in %s is shorter than %d bytes", path,
                     SHORTEST_SECRET);
}

static struct curl_slist *sign(const struct webhook *webhook, struct pool *pool,
                               const struct event *event, const char *body)
{
    const char *id = pool_format(pool, "%.16s-%" PRId64, event->run_id, event->id);
    int64_t now = clock_now_ms() / SECOND_MS;
    const char *message = pool_format(pool, "%s.%" PRId64 ".%s", id, now, body);
    uint8_t mac[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    must_have(HMAC(EVP_sha256(), webhook->secret.bytes, (int)webhook->secret.size,
                   (const uint8_t *)message, strlen(message), mac, &size));
    const char *const lines[] = {
        "Content-Type: application/json",
        pool_format(pool, "webhook-id: %s", id),
        pool_format(pool, "webhook-timestamp: %" PRId64, now),
        pool_format(pool, "webhook-signature: v1,%s", base64_encode(pool, mac, size)),
    };
    struct curl_slist *headers = NULL;
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        headers = must_have(curl_slist_append(headers, lines[i]));
    }
    return headers;
}

static size_t discard(UNUSED const char *bytes, size_t size, size_t count, UNUSED void *context)
{
    return size * count;
}

static bool post(const struct webhook *webhook, const struct event *event, struct error *err)
{
    AUTO_POOL pool = {0};
    AUTO_JSON *document = report_struct(&event_codec, event);
    json_object_set_new(document, "type", json_string("run.state_changed"));
    json_object_set_new(
        document, "alarm",
        json_boolean(event->released.count > 0 &&
                     text_equal(event->state, state_names[STATE_ARTIFACT_REJECTED])));
    json_object_set_new(
        document, "url",
        json_sprintf("%s/#/runs/%s", webhook->service->listener.url, event->run_id));
    AUTO_BUFFER body = {0};
    json_write(document, JSON_STYLE_ASCII, &body);
    struct curl_slist *headers = sign(webhook, &pool, event, body.bytes);
    long status = 0;
    curl_easy_setopt(webhook->curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(webhook->curl, CURLOPT_POSTFIELDS, body.bytes);
    CURLcode code = curl_easy_perform(webhook->curl);
    curl_easy_getinfo(webhook->curl, CURLINFO_RESPONSE_CODE, &status);
    curl_slist_free_all(headers);
    if (code != CURLE_OK) {
        return error_set(err, ERROR_SYSTEM, "%s", curl_easy_strerror(code));
    }
    return status / 100 == 2 || error_set(err, ERROR_SYSTEM, "the receiver answered %ld", status);
}

static bool lead(struct webhook *webhook, bool *out_leads, struct error *err)
{
    struct ledger *ledger = webhook->store->ledger;
    bool ok = true;
    if (!webhook->lease.name && !lease_is_held(ledger, BOOKMARK)) {
        ok = (lease_take(ledger, BOOKMARK, &webhook->lease, err) &&
              events_open_bookmark(ledger, BOOKMARK, &webhook->delivered, err)) ||
             err->code == ERROR_REFUSED;
        if (!ok) {
            lease_end(&webhook->lease);
        }
    }
    *out_leads = webhook->lease.name != NULL;
    return ok;
}

/* A node that was frozen must not post what its successor has. */
static bool check_lead(struct webhook *webhook, struct error *err)
{
    bool ok = lease_check(&webhook->lease, err);
    if (!ok && err->code == ERROR_CONFLICT) {
        lease_end(&webhook->lease);
    }
    return ok;
}

/*
 * After a crash, what was posted since the bookmark last moved is posted again. On a shared store,
 * where another node takes over unseen, that is one event at most.
 */
static bool post_some(struct webhook *webhook, bool *out_has_news, struct error *err)
{
    AUTO_POOL pool = {0};
    struct ledger *ledger = webhook->store->ledger;
    struct events events = {0};
    bool leads = false;
    bool ok = lead(webhook, &leads, err) &&
              (!leads || events_after(ledger, &pool, webhook->delivered, &events, err));
    *out_has_news = events.count > 0;
    for (size_t i = 0; ok && i < events.count; i++) {
        ok = check_lead(webhook, err) && post(webhook, &events.items[i], err);
        webhook->delivered = ok ? events.items[i].id : webhook->delivered;
        if ((ok && webhook->store->is_shared) || (i > 0 && !ok) || i + 1 == events.count) {
            ok = events_move_bookmark(ledger, BOOKMARK, webhook->delivered, err) && ok;
        }
    }
    return ok;
}

static void *keep_posting(void *context)
{
    struct webhook *webhook = context;
    struct service *service = webhook->service;
    for (int64_t pause_ms = 0;;) {
        uint64_t count = notifier_count(&service->news);
        bool has_news = false;
        struct error err;
        if (post_some(webhook, &has_news, &err)) {
            pause_ms = 0;
            notifier_wait(&service->news, count, has_news ? 0 : clock_monotonic_ms() + SECOND_MS);
            continue;
        }
        service->webhook_failures++;
        log_error(LEVEL_WARNING, "webhook_failed", &err);
        pause_ms = MIN(2 * pause_ms + SECOND_MS / 2, LONGEST_PAUSE_MS);
        poll(NULL, 0, (int)pause_ms);
    }
    return NULL;
}

bool webhook_start(struct service *service, struct error *err)
{
    const char *url = service->settings.webhook;
    if (!url) {
        return true;
    }
    struct webhook *webhook = POOL_NEW(&service->pool, struct webhook);
    *webhook = (struct webhook){service, .curl = must_have(curl_easy_init())};
    curl_easy_setopt(webhook->curl, CURLOPT_URL, url);
    curl_easy_setopt(webhook->curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(webhook->curl, CURLOPT_TIMEOUT_MS, (long)POST_TIMEOUT_MS);
    curl_easy_setopt(webhook->curl, CURLOPT_USERAGENT, "holdgate/" HOLDGATE_VERSION);
    curl_easy_setopt(webhook->curl, CURLOPT_WRITEFUNCTION, discard);
    if (!text_starts_with(url, "https://") && !text_starts_with(url, "http://")) {
        return error_set(err, ERROR_USAGE, "--webhook takes an http or https URL");
    }
    return read_secret(service->settings.webhook_secret, &webhook->secret, err) &&
           stores_take(&service->stores, &webhook->store, err) &&
           events_open_bookmark(webhook->store->ledger, BOOKMARK, &webhook->delivered, err) &&
           service_spawn(keep_posting, webhook, err);
}
