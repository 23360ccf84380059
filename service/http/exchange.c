#include "service/http/exchange.h"

#include "base/data/deferred.h"
#include "base/os/clock.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "report/json.h"
#include "service/http/pace.h"
#include "store/ledger/projects.h"
#include "store/ledger/queue.h"

#include <inttypes.h>
#include <netdb.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

const char *exchange_header(const struct exchange *exchange, const char *name)
{
    return MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name);
}

const char *exchange_parameter(const struct exchange *exchange, const char *name)
{
    return MHD_lookup_connection_value(exchange->connection, MHD_GET_ARGUMENT_KIND, name);
}

bool exchange_flag(const struct exchange *exchange, const char *name, bool *out, struct error *err)
{
    const char *text = exchange_parameter(exchange, name);
    *out = text ? text_equal(text, "true") : *out;
    return !text || *out || text_equal(text, "false") ||
           error_set(err, ERROR_USAGE, "%s is true or false, not \"%s\"", name, text);
}

bool exchange_count(const struct exchange *exchange, const char *name, int64_t most, int64_t *out,
                    struct error *err)
{
    const char *text = exchange_parameter(exchange, name);
    return !text || (count_parse(text, out) && *out > 0 && *out <= most) ||
           error_set(err, ERROR_USAGE, "%s is a number from 1 to %" PRId64 ", not \"%s\"", name,
                     most, text);
}

bool exchange_duration(const struct exchange *exchange, const char *name, int64_t *out_ms,
                       struct error *err)
{
    const char *text = exchange_parameter(exchange, name);
    return !text || duration_parse(text, out_ms) ||
           error_set(err, ERROR_USAGE, "%s is a duration such as 30s, not \"%s\"", name, text);
}

struct gathering {
    struct pool *pool;
    struct pairs pairs;
    bool has_nul;
};

static enum MHD_Result gather(void *context, UNUSED enum MHD_ValueKind kind, const char *key,
                              size_t key_size, const char *value, size_t value_size)
{
    struct gathering *gathering = context;
    gathering->has_nul |= strlen(key) != key_size || (value && strlen(value) != value_size);
    LIST_ADD(gathering->pool, &gathering->pairs, (struct pair){key, value});
    return MHD_YES;
}

bool exchange_parameters(struct exchange *exchange, struct pairs *out, struct error *err)
{
    struct gathering gathering = {&exchange->pool};
    MHD_get_connection_values_n(exchange->connection, MHD_GET_ARGUMENT_KIND, gather, &gathering);
    *out = gathering.pairs;
    return !gathering.has_nul || error_set(err, ERROR_USAGE, "the query has a NUL in it");
}

static bool check_keys(struct pool *pool, const struct codec *codec, json_t *object,
                       struct error *err);

static bool check_keys_within(const struct field *field, json_t *value, struct error *err)
{
    AUTO_POOL pool = {0};
    AUTO_WALK walk = json_walk_items(value);
    bool ok = !field->nested || check_keys(&pool, field->nested, value, err);
    while (ok && field->nested && json_walk_next(&walk)) {
        ok = check_keys(&pool, field->nested, walk.item, err);
        pool_free(&pool);
    }
    return ok || error_wrap(err, "%s", field->key);
}

/* A key that is passed over in silence would let a client believe that it had been obeyed. */
static bool check_keys(struct pool *pool, const struct codec *codec, json_t *object,
                       struct error *err)
{
    struct texts known = {0};
    const char *key = NULL;
    json_t *value = NULL;
    for (size_t i = 0; i < codec->field_count; i++) {
        const struct field *field = &codec->fields[i];
        LIST_ADD(pool, &known, field->key);
        if (!check_keys_within(field, json_object_get(object, field->key), err)) {
            return false;
        }
    }
    json_object_foreach(object, key, value) {
        size_t length = strlen(key) - (text_ends_with(key, "_base64") ? strlen("_base64") : 0);
        if (!texts_have(&known, pool_bytes(pool, key, length))) {
            unknown_word("field", key, &known, err);
            return error_advise(err, "the fields are %s",
                                known.count > 0 ? texts_join(pool, &known, ", ") : "none");
        }
    }
    return true;
}

bool exchange_read_body(struct exchange *exchange, const struct codec *codec, void *out,
                        struct error *err)
{
    const struct buffer *body = &exchange->body;
    json_error_t problem;
    AUTO_JSON *json = body->size > 0 ? json_read(body->bytes, body->size, &problem) : json_object();
    if (!json) {
        return error_set(err, ERROR_USAGE, "the request is not JSON: %s", problem.text);
    }
    return (check_keys(&exchange->pool, codec, json, err) &&
            codec_decode(&exchange->pool, codec, json, out, err)) ||
           error_blame(err, ERROR_USAGE);
}

const char *exchange_peer(struct exchange *exchange)
{
    const union MHD_ConnectionInfo *info =
        MHD_get_connection_info(exchange->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS);
    char host[NI_MAXHOST] = "unknown";
    socklen_t size = info->client_addr->sa_family == AF_INET ? sizeof(struct sockaddr_in)
                                                             : sizeof(struct sockaddr_in6);
    getnameinfo(info->client_addr, size, host, sizeof(host), NULL, 0, NI_NUMERICHOST);
    return pool_text(&exchange->pool, host);
}

bool exchange_has_hung_up(const struct exchange *exchange)
{
    return poll(&(struct pollfd){exchange->pace->fd, POLLRDHUP}, 1, 0) > 0;
}

bool exchange_acquire_slot(struct exchange *exchange, sem_t *turns, int64_t timeout_ms,
                           struct error *err)
{
    struct timespec deadline = clock_timespec(clock_monotonic_ms() + timeout_ms);
    exchange->turn = sem_clockwait(turns, CLOCK_MONOTONIC, &deadline) == 0 ? turns : NULL;
    return exchange->turn ||
           error_set(err, ERROR_BUSY, "the service is busy with other requests of this kind");
}

/*
 * Uploads count as well as runs, so that one that has been let in always finds room. A project with
 * less than a tenth of the queue is let in even when that is full, so that no other can shut it
 * out.
 */
bool exchange_reserve_queue_slot(struct exchange *exchange, struct error *err)
{
    struct service *service = exchange->service;
    const struct ledger *ledger = exchange->gate.store->ledger;
    const char *project = exchange->gate.caller.project;
    const char *length = exchange_header(exchange, "Content-Length");
    int arrivals = ++service->arrivals;
    int own_arrivals = ++exchange->share->arrivals;
    int64_t limit = service->settings.queue;
    int64_t depth = 0;
    int64_t size = 0;
    exchange->has_place = true;
    if (service->phase != PHASE_OPEN) {
        return error_set(err, ERROR_BUSY, "the service is stopping");
    }
    /* The length has the form's own lines too, so a near miss is left to the exact count. */
    size = length && count_parse(length, &size) ? size / 2 : 0;
    if (!projects_check_room(ledger, project, own_arrivals, size > MIB ? size : 0, err) ||
        !queue_count(ledger, NULL, &depth, err)) {
        return false;
    }
    return depth + arrivals <= limit ||
           (queue_count(ledger, project, &depth, err) &&
            (depth + own_arrivals <= limit / 10 ||
             error_set(err, ERROR_BUSY, "the service's queue is full")));
}

void exchange_give_up_turns(struct exchange *exchange)
{
    if (exchange->has_place) {
        exchange->service->arrivals--;
        exchange->share->arrivals--;
        exchange->has_place = false;
    }
    if (exchange->turn) {
        sem_post(exchange->turn);
        exchange->turn = NULL;
    }
}

bool reply_header(struct exchange *exchange, const char *name, const char *value)
{
    pairs_set(&exchange->pool, &exchange->headers, name, value);
    return true;
}

bool reply_bytes(struct exchange *exchange, const char *type, const void *bytes, size_t size)
{
    exchange->response =
        must_have(MHD_create_response_from_buffer(size, (void *)bytes, MHD_RESPMEM_MUST_COPY));
    exchange->response_size = size;
    return reply_header(exchange, "Content-Type", type);
}

/* A header, since a service that does not know a parameter refuses it. */
static bool prefers_compact(const struct exchange *exchange)
{
    const char *preferences = exchange_header(exchange, "Prefer");
    return preferences && strcasestr(preferences, "return=minimal");
}

json_t *exchange_report(const struct exchange *exchange, const struct run *run)
{
    struct report_form form = exchange->form;
    form.is_compact = prefers_compact(exchange);
    return report_run(&exchange->gate, run, form);
}

/* Its state does not show that it waits to be published, or has been since `run` was read. */
static bool has_more_to_come(struct ledger *ledger, const struct run *run)
{
    AUTO_POOL pool = {0};
    struct run now = *run;
    struct run_status status;
    struct error ask_again;
    return state_is_releasable(run_state(run)) &&
           (!ledger_status(ledger, run->request.attempt_id, &status, &ask_again) ||
            status.is_under_way || !ledger_refresh_history(ledger, &pool, &now, &ask_again) ||
            now.outcomes.count != run->outcomes.count);
}

bool reply_run(struct exchange *exchange, const struct run *run)
{
    bool wants_records = text_equal(exchange_parameter(exchange, "records"), "true");
    json_t *report = wants_records && prefers_compact(exchange)
                         ? report_outline(&exchange->gate, run)
                         : exchange_report(exchange, run);
    if (wants_records) {
        json_t *records = codec_defer(&run_codec, run);
        json_object_set_new(records, "more_to_come",
                            json_boolean(has_more_to_come(exchange->gate.store->ledger, run)));
        json_object_set_new(report, "records", records);
    }
    return reply_json(exchange, report);
}
