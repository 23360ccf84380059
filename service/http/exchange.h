/* One request and its reply, as a route's handler sees them. */
#pragma once

#include "quarantine/gate.h"
#include "report/json.h"
#include "service/service.h"
#include "store/ledger/tokens.h"

#include <microhttpd.h>

struct exchange {
    struct service *service;
    struct MHD_Connection *connection;
    struct pace *pace;
    struct pool pool;
    const char *method;
    const char *path;
    const struct endpoint *route;
    const char *operand; /* what stands for the {name} in the route's path */
    struct token caller; /* zeroed on a public route */
    struct gate gate;    /* it sees the caller's project alone */
    struct buffer body;
    struct upload *upload; /* which takes the body instead, if the route has one */
    struct share *share;   /* of its project, once it counts there */
    sem_t *turn;
    bool has_place;
    struct report_form form; /* of a run in the reply */

    unsigned status;
    struct MHD_Response *response;
    size_t response_size; /* 0 for one that is streamed */
    struct pairs headers;
};

typedef bool handler(struct exchange *exchange, struct error *err);

/* Each is NULL if it was not sent. */
const char *exchange_header(const struct exchange *exchange, const char *name);
const char *exchange_parameter(const struct exchange *exchange, const char *name);
/* These leave `out` alone if the parameter was not sent. */
bool exchange_flag(const struct exchange *exchange, const char *name, bool *out, struct error *err);
bool exchange_count(const struct exchange *exchange, const char *name, int64_t most, int64_t *out,
                    struct error *err);
bool exchange_duration(const struct exchange *exchange, const char *name, int64_t *out_ms,
                       struct error *err);
/* The query's parameters in order, repeats and all. Fails for a NUL in one. */
bool exchange_parameters(struct exchange *exchange, struct pairs *out, struct error *err);
/* The body as JSON, with no key that the codec lacks. No body is an empty object. */
bool exchange_read_body(struct exchange *exchange, const struct codec *codec, void *out,
                        struct error *err);
/* The client's address. */
const char *exchange_peer(struct exchange *exchange);

bool exchange_has_hung_up(const struct exchange *exchange);

/* Waits for one of a limited number of turns, and keeps it until the handler has returned. */
bool exchange_acquire_slot(struct exchange *exchange, sem_t *turns, int64_t timeout_ms,
                           struct error *err);
/* The same for a place in the queue, but it does not wait. */
bool exchange_reserve_queue_slot(struct exchange *exchange, struct error *err);
void exchange_give_up_turns(struct exchange *exchange);

/* A new reference, in the form that the client has asked for. */
json_t *exchange_report(const struct exchange *exchange, const struct run *run);

/* Each of these is true, for `return reply_json(...)`. */
bool reply_header(struct exchange *exchange, const char *name, const char *value);
bool reply_bytes(struct exchange *exchange, const char *type, const void *bytes, size_t size);
/*
 * Takes the reference. What is deferred in it is read after the handler, so keep that in the pool.
 */
bool reply_json(struct exchange *exchange, json_t *document);
/* With ?records=true it has the records too, from which a client can make any other report. */
bool reply_run(struct exchange *exchange, const struct run *run);
