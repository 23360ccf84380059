#include "cli/client/client.h"

#include "base/data/deferred.h"
#include "base/os/clock.h"
#include "base/os/environment.h"
#include "base/os/fd.h"
#include "base/os/interrupt.h"
#include "base/text/text.h"
#include "runner/hook.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>

/* A service that has answered is worth waiting for. One that never has may be a slip of the pen. */
#define FIRST_TIMEOUT_MS (3 * SECOND_MS)
#define TIMEOUT_MS (10 * MINUTE_MS)
#define RENEW_AFTER_MS MINUTE_MS
#define LARGEST_REPLY (2 * GIB)
enum {
    CONNECT_SECONDS = 15,
    KEEPALIVE_SECONDS = 30,
    FIRST_PAUSE_MS = 200,
    LONGEST_PAUSE_MS = 5000,
    LAST_MOMENT_MS = 2000,
    MOST_BREAKS = 1,
};

static bool is_header_value(const char *text)
{
    AUTO_POOL pool = {0};
    return text_equal(text, text_escape(&pool, text));
}

static int on_progress(UNUSED void *context, UNUSED curl_off_t to_get, UNUSED curl_off_t got,
                       UNUSED curl_off_t to_send, UNUSED curl_off_t sent)
{
    return !interrupt_check(&(struct error){0});
}

/* An identity token expires within minutes, so its command is run again for a later call. */
static bool renew_token(struct client *client, struct error *err)
{
    const char *command = environment_get("HOLDGATE_TOKEN_COMMAND");
    const char *token = environment_get("HOLDGATE_TOKEN");
    bool is_fetched = command && !token;
    struct hook hook = {
        {(const char *[]){"/bin/sh", "-c", command}, 3}, ".", .timeout_ms = MINUTE_MS};
    if (client->token && clock_ms_until(client->renew_at_ms) > 0) {
        return true;
    }
    if (is_fetched && !hook_run(client->pool, &hook, &token, err)) {
        return error_wrap(err, "HOLDGATE_TOKEN_COMMAND");
    }
    /* A secret that was pasted into a CI system often ends with a line break. */
    client->token = token ? pool_bytes(client->pool, token, strcspn(token, "\r\n")) : "";
    client->renew_at_ms = is_fetched ? clock_monotonic_ms() + RENEW_AFTER_MS : NO_DEADLINE;
    if (!*client->token || !is_header_value(client->token)) {
        error_record(err, ERROR_USAGE, "%s no token",
                     is_fetched ? "HOLDGATE_TOKEN_COMMAND printed" : "HOLDGATE_TOKEN holds");
        return error_advise(err, "the service's operator makes one with `holdgate token create`");
    }
    return true;
}

bool client_open(struct client *client, struct pool *pool, const char *url, struct error *err)
{
    if (!text_starts_with(url, "https://") && !text_starts_with(url, "http://")) {
        return error_set(err, ERROR_USAGE, "--server takes an http or https URL, not \"%s\"", url);
    }
    url = pool_bytes(pool, url, strlen(url) - text_ends_with(url, "/"));
    *client = (struct client){pool, must_have(curl_easy_init()), url, .deadline_ms = NO_DEADLINE};
    return renew_token(client, err);
}

void client_close(struct client *client)
{
    curl_easy_cleanup(client->curl);
}

void call_free(struct call *call)
{
    json_decref(call->body);
    json_decref(call->reply);
    curl_mime_free(call->form);
}

static bool call_may_repeat(const struct call *call)
{
    return (!call->body && !call->form) || call->may_repeat || call->idempotency_key;
}

static void add_escaped(struct buffer *out, const char *text)
{
    char *escaped = must_have(curl_easy_escape(NULL, text, 0));
    buffer_add_text(out, escaped);
    curl_free(escaped);
}

const char *client_run_path(const struct client *client, const char *name, const char *rest)
{
    AUTO_BUFFER escaped = {0};
    add_escaped(&escaped, *name ? name : " ");
    return pool_format(client->pool, "/v1/runs/%s%s", buffer_text(&escaped), rest);
}

/* One try of a call. */
struct transfer {
    struct client *client;
    struct call *call;
    struct buffer reply;
    size_t sunk;
    bool has_failed_here;
    struct error *err;
};

static long status_of(const struct client *client)
{
    long status = 0;
    curl_easy_getinfo(client->curl, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static size_t on_bytes(const char *bytes, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    const struct reply_sink *sink = &transfer->call->sink;
    if (sink->take && status_of(transfer->client) == 200) {
        transfer->has_failed_here =
            !sink->take(sink->context, transfer->sunk, bytes, size * count, transfer->err);
        transfer->sunk += size * count;
    } else {
        buffer_add(&transfer->reply, bytes, size * count);
    }
    return transfer->has_failed_here || transfer->reply.size > LARGEST_REPLY ? 0 : size * count;
}

static void set_url(const struct client *client, const struct call *call)
{
    AUTO_BUFFER url = {0};
    char separator = '?';
    buffer_format(&url, "%s%s", client->url, call->path);
    LIST_EACH(parameter, &call->query) {
        if (parameter->value) {
            buffer_format(&url, "%c%s=", separator, parameter->key);
            add_escaped(&url, parameter->value);
            separator = '&';
        }
    }
    curl_easy_setopt(client->curl, CURLOPT_URL, url.bytes);
}

static struct curl_slist *make_headers(const struct client *client, const struct call *call)
{
    AUTO_POOL pool = {0};
    const char *const lines[] = {
        pool_format(&pool, "Authorization: Bearer %s", client->token),
        "Prefer: return=minimal",
        call->body ? "Content-Type: application/json" : NULL,
        call->form ? "Expect: 100-continue" : NULL, /* so that a refusal comes before the upload */
        call->idempotency_key ? pool_format(&pool, "Idempotency-Key: %s", call->idempotency_key)
                              : NULL,
    };
    struct curl_slist *headers = NULL;
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        headers = lines[i] ? must_have(curl_slist_append(headers, lines[i])) : headers;
    }
    return headers;
}

static CURLcode perform(struct transfer *transfer, char *problem)
{
    const struct call *call = transfer->call;
    CURL *curl = transfer->client->curl;
    struct curl_slist *headers = make_headers(transfer->client, call);
    char *body = call->body ? must_have(json_dumps(call->body, JSON_COMPACT)) : NULL;
    curl_easy_reset(curl);
    set_url(transfer->client, call);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "holdgate/" HOLDGATE_VERSION);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPIDLE, (long)KEEPALIVE_SECONDS);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, problem);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_bytes);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    if (environment_get("SSL_CERT_FILE")) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, environment_get("SSL_CERT_FILE"));
    }
    if (transfer->client->deadline_ms != NO_DEADLINE) {
        curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS,
                         (long)clock_ms_until(transfer->client->deadline_ms) + LAST_MOMENT_MS);
    }
    if (call->form) {
        curl_easy_setopt(curl, CURLOPT_MIMEPOST, call->form);
    } else if (body) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body);
    }
    /* libcurl sends a request again by itself when a connection that it has reused breaks. */
    curl_easy_setopt(curl, CURLOPT_FRESH_CONNECT, (long)!call_may_repeat(call));
    CURLcode code = curl_easy_perform(curl);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, NULL);
    curl_slist_free_all(headers);
    free(body);
    return code;
}

/* ERROR_BUSY marks what is worth trying again. */
static bool explain_breakdown(const struct transfer *transfer, CURLcode code, const char *problem)
{
    struct error *err = transfer->err;
    if (transfer->has_failed_here || !interrupt_check(err)) {
        return false;
    }
    bool never_left = code == CURLE_COULDNT_CONNECT || code == CURLE_COULDNT_RESOLVE_HOST ||
                      code == CURLE_SSL_CONNECT_ERROR;
    /* A download breaks off when the service stops, and also every time at a damaged file. */
    bool is_hopeless = transfer->call->sink.take && status_of(transfer->client) == 200 &&
                       ++transfer->call->breaks > MOST_BREAKS;
    bool was_cut = !is_hopeless && (code == CURLE_GOT_NOTHING || code == CURLE_RECV_ERROR ||
                                    code == CURLE_SEND_ERROR || code == CURLE_OPERATION_TIMEDOUT ||
                                    code == CURLE_PARTIAL_FILE || code == CURLE_HTTP2 ||
                                    code == CURLE_HTTP2_STREAM);
    error_record(
        err, never_left || (was_cut && call_may_repeat(transfer->call)) ? ERROR_BUSY : ERROR_SYSTEM,
        "cannot talk to %s: %s", transfer->client->url,
        *problem ? problem : curl_easy_strerror(code));
    if (code == CURLE_PEER_FAILED_VERIFICATION) {
        return error_advise(err, "if you trust its certificate, name that in SSL_CERT_FILE");
    }
    return was_cut && err->code == ERROR_SYSTEM && transfer->call->form &&
           error_advise(
               err,
               "the run may have been accepted; with --idempotency-key it is safe to send again");
}

static bool explain_refusal(const struct transfer *transfer, json_t *reply, long status)
{
    const char *code = NULL;
    const char *message = NULL;
    json_t *remedy = NULL;
    if (json_unpack(reply, "{s:{s:s, s:s, s:o}}", "error", "code", &code, "message", &message,
                    "remedy", &remedy) != 0) {
        bool is_proxy_alone = status >= 502 && status <= 504 && call_may_repeat(transfer->call);
        return error_set(transfer->err, is_proxy_alone ? ERROR_BUSY : ERROR_SYSTEM,
                         "%s answered %ld, and not as Holdgate does", transfer->client->url,
                         status);
    }
    transfer->client->has_been_answered = true;
    error_record(transfer->err, (enum error_code)MAX(0, names_find(error_code_names, code)), "%s",
                 message);
    return json_is_string(remedy) && error_advise(transfer->err, "%s", json_string_value(remedy));
}

static json_t *parse_reply(struct transfer *transfer)
{
    const struct call *call = transfer->call;
    size_t size = transfer->reply.size;
    if (!call->text_pool || status_of(transfer->client) / 100 != 2) {
        return json_loadb(buffer_text(&transfer->reply), size, 0, NULL);
    }
    const char *text = pool_adopt(call->text_pool, transfer->reply.bytes, size);
    transfer->reply = (struct buffer){0};
    return json_read(text, size, NULL);
}

static bool try_once(struct transfer *transfer)
{
    struct call *call = transfer->call;
    char problem[CURL_ERROR_SIZE] = "";
    CURLcode code = perform(transfer, problem);
    long status = status_of(transfer->client);
    if (code != CURLE_OK) {
        return explain_breakdown(transfer, code, problem);
    }
    if (call->sink.take && status == 200) {
        return true;
    }
    AUTO_JSON *reply = parse_reply(transfer);
    if (status / 100 != 2 || !json_is_object(reply)) {
        return explain_refusal(transfer, reply, status);
    }
    transfer->client->has_been_answered = true;
    call->reply = json_incref(reply);
    return true;
}

/* With some chance in it, so that clients that were turned away together do not return together. */
static int pause_after(int tries)
{
    char chance[3];
    random_hex(chance, 2);
    int pause_ms = MIN(FIRST_PAUSE_MS << MIN(tries, 8), LONGEST_PAUSE_MS);
    return pause_ms / 2 + pause_ms * (int)strtol(chance, NULL, 16) / 512;
}

bool client_call(struct client *client, struct call *call, struct error *err)
{
    if (call->idempotency_key && !is_header_value(call->idempotency_key)) {
        return error_set(err, ERROR_USAGE, "an idempotency key cannot have control characters");
    }
    int64_t failing_since_ms = 0;
    for (int tries = 0;; tries++) {
        struct transfer transfer = {client, call, .err = err};
        bool ok = renew_token(client, err) && try_once(&transfer);
        buffer_free(&transfer.reply);
        failing_since_ms = tries == 0 ? clock_monotonic_ms() : failing_since_ms;
        int64_t deadline_ms =
            MIN(client->deadline_ms,
                failing_since_ms + (client->has_been_answered ? TIMEOUT_MS : FIRST_TIMEOUT_MS));
        if (ok || err->code != ERROR_BUSY || clock_ms_until(deadline_ms) == 0) {
            return ok;
        }
        if (tries == 0 && !client->is_quiet) {
            fprintf(stderr, "holdgate: %s; trying again\n",
                    text_escape(client->pool, err->message));
        }
        poll(&(struct pollfd){interrupt_fd(), POLLIN}, 1,
             MIN(pause_after(tries), clock_ms_until(deadline_ms)));
    }
}
