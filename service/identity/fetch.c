#include "service/identity/fetch.h"

#include "base/os/environment.h"
#include "base/text/text.h"
#include "service/identity/claims.h"

#include <arpa/inet.h>
#include <curl/curl.h>

#define TIMEOUT_MS (3 * SECOND_MS)
#define LARGEST_REPLY MIB

/* The host as libcurl reads it, since that is where it would connect. NULL if there is none. */
static const char *host_of(struct pool *pool, const char *text)
{
    CURLU *url = must_have(curl_url());
    char *host = NULL;
    if (curl_url_set(url, CURLUPART_URL, text, CURLU_DISALLOW_USER) == CURLUE_OK) {
        curl_url_get(url, CURLUPART_HOST, &host, 0);
    }
    const char *copy = pool_text(pool, host);
    curl_free(host);
    curl_url_cleanup(url);
    return copy;
}

static bool is_plain_loopback(const char *url)
{
    AUTO_POOL pool = {0};
    const char *host = text_starts_with(url, "http://") ? host_of(&pool, url) : NULL;
    struct in_addr address;
    return host && (text_is_one_of(host, "localhost [::1]") ||
                    (inet_pton(AF_INET, host, &address) == 1 && text_starts_with(host, "127.")));
}

bool fetch_is_allowed(const char *url, const char *issuer_url)
{
    AUTO_POOL pool = {0};
    return text_starts_with(url, "https://")
               ? host_of(&pool, url) != NULL
               : is_plain_loopback(url) && is_plain_loopback(issuer_url);
}

static size_t on_bytes(const char *bytes, size_t size, size_t count, void *context)
{
    struct buffer *reply = context;
    buffer_add(reply, bytes, size * count);
    return reply->size <= LARGEST_REPLY ? size * count : 0;
}

static CURLcode perform(struct fetch fetch, struct buffer *reply, long *out_status)
{
    AUTO_POOL pool = {0};
    CURL *curl = must_have(curl_easy_init());
    struct curl_slist *headers = must_have(curl_slist_append(NULL, "Accept: application/json"));
    if (fetch.authorization) {
        headers = must_have(curl_slist_append(
            headers, pool_format(&pool, "Authorization: %s", fetch.authorization)));
    }
    curl_easy_setopt(curl, CURLOPT_URL, fetch.url);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "holdgate/" HOLDGATE_VERSION);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)TIMEOUT_MS);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_QUICK_EXIT, 1L); /* or a hung resolver outlasts the time-out */
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_bytes);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, reply);
    if (is_plain_loopback(fetch.url)) {
        curl_easy_setopt(curl, CURLOPT_PROXY, "");
    }
    if (environment_get("SSL_CERT_FILE")) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, environment_get("SSL_CERT_FILE"));
    }
    if (fetch.form) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, fetch.form);
    }
    CURLcode code = curl_easy_perform(curl);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, out_status);
    curl_easy_cleanup(curl);
    curl_slist_free_all(headers);
    return code;
}

bool fetch_json(struct fetch fetch, json_t **out, struct error *err)
{
    AUTO_BUFFER reply = {0};
    long status = 0;
    CURLcode code = perform(fetch, &reply, &status);
    if (code != CURLE_OK) {
        return error_set(err, ERROR_BUSY, "%.300s: %s", fetch.url,
                         reply.size > LARGEST_REPLY ? "the answer is over 1 MiB"
                                                    : curl_easy_strerror(code));
    }
    AUTO_JSON *json = json_loadb(buffer_text(&reply), reply.size, 0, NULL);
    if ((status == 400 || status == 401) && claim_string(json, "error")) {
        const char *description = claim_string(json, "error_description");
        return error_set(err, ERROR_UNAUTHORIZED, "%.300s refused: %.100s%s%.200s", fetch.url,
                         claim_string(json, "error"), description ? ": " : "",
                         description ? description : "");
    }
    if (status != 200 || !json_is_object(json)) {
        return error_set(err, ERROR_BUSY, "%.300s answered %ld%s", fetch.url, status,
                         status == 200 ? ", but not with a JSON object" : "");
    }
    *out = json_incref(json);
    return true;
}

const char *form_escape(struct pool *pool, const char *text)
{
    char *escaped = must_have(curl_easy_escape(NULL, text, 0));
    const char *copy = pool_text(pool, escaped);
    curl_free(escaped);
    return copy;
}

const char *form_encode(struct pool *pool, const struct pair *fields)
{
    struct texts parts = {0};
    for (const struct pair *field = fields; field->key; field++) {
        if (field->value) {
            LIST_ADD(pool, &parts,
                     pool_format(pool, "%s=%s", field->key, form_escape(pool, field->value)));
        }
    }
    return texts_join(pool, &parts, "&");
}
