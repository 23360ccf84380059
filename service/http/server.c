#include "service/http/server.h"

#include "base/os/clock.h"
#include "base/os/fd.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "report/json.h"
#include "service/api/upload.h"
#include "service/http/guard.h"
#include "service/http/pace.h"
#include "service/log.h"
#include "service/routes.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#define LARGEST_BODY (64 * KIB)
/* Hanging up on a client that is still sending would keep it from reading why. */
#define MOST_DISCARDED (64 * MIB)
#define RETRY_AFTER_SECONDS "1"
enum {
    CONNECTION_MEMORY = 256 * 1024
};

struct server {
    struct service *service;
    struct paces paces;
};

/* An exchange, and what only this file needs to know of it. */
struct connection_state {
    struct exchange exchange;
    int64_t began_ms;
    int64_t received;
    int64_t discarded;
    bool has_failed;
    struct error failure;
};

static const struct pair standing_headers[] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src "
     "'self'; base-uri 'none'; form-action 'none'; "
     "frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Cross-Origin-Opener-Policy", "same-origin"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Referrer-Policy", "same-origin"},
    {"Cache-Control", "no-store"},
};

static unsigned status_for(const struct exchange *exchange, const struct error *err)
{
    static const unsigned statuses[] = {
        [ERROR_SYSTEM] = MHD_HTTP_INTERNAL_SERVER_ERROR,
        [ERROR_USAGE] = MHD_HTTP_BAD_REQUEST,
        [ERROR_INPUT] = MHD_HTTP_BAD_REQUEST,
        [ERROR_POLICY] = MHD_HTTP_BAD_REQUEST,
        [ERROR_NOT_FOUND] = MHD_HTTP_NOT_FOUND,
        [ERROR_REFUSED] = MHD_HTTP_CONFLICT,
        [ERROR_CANCELLED] = MHD_HTTP_CONFLICT,
        [ERROR_CONFLICT] = MHD_HTTP_CONFLICT,
        [ERROR_UNAUTHORIZED] = MHD_HTTP_UNAUTHORIZED,
        [ERROR_FORBIDDEN] = MHD_HTTP_FORBIDDEN,
        [ERROR_TOO_LARGE] = 413, /* whose name depends on the library's version */
        [ERROR_BUSY] = MHD_HTTP_TOO_MANY_REQUESTS,
    };
    bool is_stopping = err->code == ERROR_BUSY && exchange->service->phase != PHASE_OPEN;
    return exchange->status != 0                 ? exchange->status
           : is_stopping || error_is_outage(err) ? MHD_HTTP_SERVICE_UNAVAILABLE
                                                 : statuses[err->code];
}

/* The log has it all. A client learns the cause, and not where the store is. */
static struct error without_places(const struct exchange *exchange, const struct error *err)
{
    const struct store_address *address = &exchange->service->stores.address;
    const char *message = err->message;
    struct error told = *err;
    if (err->code != ERROR_SYSTEM) {
        return told;
    }
    if (strstr(message, "postgresql://") || strstr(message, "s3://")) {
        error_record(&told, err->code, "the service cannot use its %s",
                     strstr(message, "s3://") ? "bucket" : "database");
    } else if (strstr(message, address->folder)) {
        const char *cause = strchr(strstr(message, address->folder) + strlen(address->folder), ' ');
        error_record(&told, err->code, "the service cannot use its store%s%s",
                     !cause             ? ""
                     : cause[-1] == ':' ? ":"
                                        : ", which",
                     cause ? cause : "");
    }
    memcpy(told.remedy, err->remedy, sizeof(told.remedy));
    return told;
}

static void reply_failure(struct exchange *exchange, const struct error *err)
{
    struct error told = without_places(exchange, err);
    exchange->status = status_for(exchange, err);
    if (err->code == ERROR_BUSY || error_is_outage(err)) {
        reply_header(exchange, "Retry-After", RETRY_AFTER_SECONDS);
    } else if (err->code == ERROR_UNAUTHORIZED) {
        reply_header(exchange, "WWW-Authenticate", "Bearer");
    }
    reply_json(exchange, report_error(&told));
}

/* What others may be waiting for is let go before the client hears anything. */
static void let_go(struct exchange *exchange)
{
    upload_close(exchange);
    stores_give_back(&exchange->service->stores, exchange->gate.store);
    exchange->gate.store = NULL;
    exchange_give_up_turns(exchange);
}

static enum MHD_Result answer(struct connection_state *connection_state)
{
    struct exchange *exchange = &connection_state->exchange;
    pace_pause(exchange->pace);
    connection_state->has_failed = connection_state->has_failed ||
                                   !exchange->route->handle(exchange, &connection_state->failure);
    let_go(exchange);
    if (connection_state->has_failed) {
        reply_failure(exchange, &connection_state->failure);
    } else if (!text_equal(exchange->route->method, "GET")) {
        notifier_signal(&exchange->service->news);
    }
    for (size_t i = 0; i < COUNT_OF(standing_headers); i++) {
        MHD_add_response_header(exchange->response, standing_headers[i].key,
                                standing_headers[i].value);
    }
    LIST_EACH(header, &exchange->headers) {
        MHD_add_response_header(exchange->response, header->key, header->value);
    }
    exchange->status = exchange->status != 0 ? exchange->status : MHD_HTTP_OK;
    pace_restart(exchange->pace, exchange->response_size);
    enum MHD_Result result =
        MHD_queue_response(exchange->connection, exchange->status, exchange->response);
    MHD_destroy_response(exchange->response);
    return result;
}

static bool check_size(const struct exchange *exchange, int64_t size, struct error *err)
{
    bool is_upload = exchange->route->prepare != NULL;
    int64_t most = is_upload ? exchange->service->settings.max_upload_bytes : LARGEST_BODY;
    if (size <= most) {
        return true;
    }
    error_record(err, ERROR_TOO_LARGE, "the request is over the service's limit of %s",
                 size_format(most).text);
    return is_upload && error_advise(err, "its operator sets that with --max-upload");
}

static enum MHD_Result take_headers(struct connection_state *connection_state)
{
    struct exchange *exchange = &connection_state->exchange;
    struct error *err = &connection_state->failure;
    const char *length = exchange_header(exchange, "Content-Length");
    int64_t size = 0;
    if (length && !count_parse(length, &size)) {
        size = INT64_MAX;
    }
    pace_pause(exchange->pace);
    connection_state->has_failed =
        !guard_admit(exchange, err) || !check_size(exchange, size, err) ||
        (exchange->route->prepare && !exchange->route->prepare(exchange, err));
    if (connection_state->has_failed &&
        (size > MOST_DISCARDED || exchange_header(exchange, "Expect"))) {
        return answer(connection_state);
    }
    if (connection_state->has_failed) {
        let_go(exchange);
    }
    pace_restart(exchange->pace, 0);
    return MHD_YES;
}

static enum MHD_Result take_body(struct connection_state *connection_state, const char *bytes,
                                 size_t size)
{
    struct exchange *exchange = &connection_state->exchange;
    int64_t in_hand_ms = pace_pause(exchange->pace);
    connection_state->received += (int64_t)size;
    if (connection_state->has_failed) {
        connection_state->discarded += (int64_t)size;
    } else if (!check_size(exchange, connection_state->received, &connection_state->failure) ||
               (exchange->upload &&
                !upload_add(exchange, bytes, size, &connection_state->failure))) {
        connection_state->has_failed = true;
        let_go(exchange);
    } else if (!exchange->upload) {
        buffer_add(&exchange->body, bytes, size);
    }
    pace_resume(exchange->pace, in_hand_ms, size);
    return connection_state->discarded <= MOST_DISCARDED ? MHD_YES : MHD_NO;
}

/* The library calls this for the headers, for each piece of the body, and once more at its end. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, UNUSED const char *version,
                                  const char *bytes, size_t *size, void **slot)
{
    struct server *server = context;
    struct connection_state *connection_state = *slot;
    if (connection_state) {
        size_t taken = *size;
        *size = 0;
        return taken > 0 ? take_body(connection_state, bytes, taken) : answer(connection_state);
    }
    connection_state = *slot = must_have(calloc(1, sizeof(*connection_state)));
    struct exchange *exchange = &connection_state->exchange;
    *exchange = (struct exchange){
        server->service, connection,
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context};
    exchange->method = pool_text(&exchange->pool, method);
    exchange->path = pool_text(&exchange->pool, path);
    connection_state->began_ms = clock_monotonic_ms();
    server->service->requests++;
    return take_headers(connection_state);
}

static void log_request(struct connection_state *connection_state, bool is_complete)
{
    struct exchange *exchange = &connection_state->exchange;
    json_t *fields = json_pack(
        "{s:o, s:o, s:i, s:b, s:I, s:s, s:s*, s:s*, s:s*, s:o*}", "method",
        json_from_text(exchange->method), "path", json_from_text(exchange->path), "status",
        exchange->status, "complete", is_complete, "ms",
        (json_int_t)(clock_monotonic_ms() - connection_state->began_ms), "peer",
        exchange_peer(exchange), "actor", exchange->caller.name, "project",
        exchange->caller.project, "token_id", exchange->caller.id, "error",
        connection_state->has_failed ? json_from_text(connection_state->failure.message) : NULL);
    log_event(connection_state->has_failed && connection_state->failure.code == ERROR_SYSTEM
                  ? LEVEL_ERROR
                  : LEVEL_INFO,
              "request", fields);
}

static void on_completion(UNUSED void *context, UNUSED struct MHD_Connection *connection,
                          void **slot, enum MHD_RequestTerminationCode how)
{
    struct connection_state *connection_state = *slot;
    if (!connection_state) {
        return;
    }
    struct exchange *exchange = &connection_state->exchange;
    let_go(exchange);
    /* Probes come every few seconds, and say nothing while all is well. */
    if (exchange->status != MHD_HTTP_OK ||
        !text_is_one_of(exchange->path, "/healthz /readyz /metrics")) {
        log_request(connection_state, how == MHD_REQUEST_TERMINATED_COMPLETED_OK);
    }
    pace_restart(exchange->pace, 0);
    exchange->service->replies[exchange->status / 100]++;
    exchange->service->requests--;
    if (exchange->share) {
        exchange->share->requests--;
    }
    buffer_free(&exchange->body);
    pool_free(&exchange->pool);
    free(connection_state);
    *slot = NULL;
}

static void on_connection(void *context, struct MHD_Connection *connection, void **slot,
                          enum MHD_ConnectionNotificationCode what)
{
    struct server *server = context;
    if (what == MHD_CONNECTION_NOTIFY_STARTED) {
        *slot = pace_new(
            &server->paces,
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd);
    } else if (*slot) {
        pace_free(*slot);
    }
}

static bool read_pem(struct pool *pool, const char *path, char **out, struct error *err)
{
    AUTO_BUFFER text = {0};
    if (path && !file_read(AT_FDCWD, path, (size_t)MIB, &text)) {
        error_record_errno(err, "cannot read %s", path);
        return error_blame(err, ERROR_INPUT);
    }
    *out = pool_text(pool, buffer_text(&text));
    return true;
}

bool server_start(struct service *service, struct server **out, struct error *err)
{
    const struct settings *settings = &service->settings;
    struct server *server = *out = POOL_NEW(&service->pool, struct server);
    char *certificate = NULL;
    char *key = NULL;
    server->service = service;
    paces_init(&server->paces, settings->client_timeout_ms);
    if (!read_pem(&service->pool, settings->tls_certificate, &certificate, err) ||
        !read_pem(&service->pool, settings->tls_key, &key, err)) {
        return false;
    }
    bool speaks_tls = service->listener.speaks_tls;
    const struct MHD_OptionItem tls[] = {
        {speaks_tls ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, certificate},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, key},
        {MHD_OPTION_HTTPS_PRIORITIES, 0,
         pool_text(&service->pool, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1")},
        {MHD_OPTION_END},
    };
    unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC |
                     (speaks_tls ? MHD_USE_TLS : 0);
    // clang-format off
    const struct MHD_Daemon *daemon = MHD_start_daemon(flags, 0, NULL, NULL, on_request, server,
        MHD_OPTION_LISTEN_SOCKET, service->listener.fd,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_MEMORY,
        MHD_OPTION_NOTIFY_COMPLETED, on_completion, server,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, server,
        MHD_OPTION_ARRAY, tls,
        MHD_OPTION_END);
    // clang-format on
    if (!daemon && speaks_tls) {
        return error_set(err, ERROR_INPUT,
                         "%s and %s are not a PEM certificate and its unencrypted key",
                         settings->tls_certificate, settings->tls_key);
    }
    return daemon || error_errno(err, "cannot start the HTTP server");
}

void server_drop_laggards(struct server *server)
{
    paces_enforce(&server->paces);
}
