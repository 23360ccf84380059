/* The ledger in PostgreSQL. Private to store/. */
#pragma once

#include "base/data/map.h"
#include "store/ledger/sql.h"
#include "store/store.h"

#include <libpq-fe.h>
#include <pthread.h>

#define NEWS_CHANNEL "holdgate"

struct connection {
    struct connection *next_idle;
    PGconn *conn;
    struct pool pool;
    struct map prepared; /* names, by SQL */
    size_t unanswered;   /* statements */
    bool is_broken;      /* it is closed when given back, which also rolls back */
};

/* What all of a process's threads share: a few connections, and the leases to renew. */
struct server {
    struct server *next;
    const char *url;
    const char *name;
    int64_t lease_ms;
    pthread_mutex_t lock;
    pthread_cond_t has_idle;
    struct connection *idle;
    size_t open_count;
    int64_t heard_at_ms; /* when a connection last worked; 0 if none has */
    bool is_away;        /* a connection has been refused, and none made since */
    bool has_schema;
    bool has_renewer;
    struct pool pool;
    struct {
        LIST_OF(struct holder);
    } holders;
};

struct holder {
    char id[sizeof(((struct lease *)0)->holder)];
    bool is_listening;
};

/* A ledger's. It has a connection only during a statement or a transaction. */
struct session {
    struct server *server;
    struct connection *transaction;
    struct connection *listener;
    bool may_be_migrating;
    struct holder pins; /* its id is empty while it has none */
};

bool server_find(const struct store_address *address, struct server **out, struct error *err);
/* An errnum of ENOTCONN means that it may work later. */
bool connection_open(const struct server *server, struct connection **out, struct error *err);
void connection_close(struct connection *connection);
/* Waits while the process has as many as it may, unless it `is_urgent`. */
bool connection_take(struct server *server, bool is_urgent, struct connection **out,
                     struct error *err);
void connection_give_back(struct server *server, struct connection *connection);

/* Does not wait for the answer. */
bool connection_send(const struct server *server, struct connection *connection, const char *sql,
                     struct texts values, struct error *err);
/* Awaits every answer. `take`, which may be NULL, gets the rows of the last. */
bool connection_receive(const struct server *server, struct connection *connection,
                        sql_row_fn *take, void *context, struct error *err);
/* Several statements, with no values. */
bool connection_run(const struct server *server, struct connection *connection, const char *script,
                    struct error *err);

/* Close it even if this fails. */
bool postgres_open(struct ledger *ledger, const struct store_address *address,
                   enum store_access access, struct error *err);
/* Makes or upgrades the tables, however many nodes start together. */
bool postgres_prepare_schema(const struct ledger *ledger, struct error *err);
bool postgres_check_schema(const struct ledger *ledger, struct pool *pool, struct texts *faults,
                           struct error *err);

/* Renews everybody's leases that lapsed while the database was away, or are about to. */
bool leases_forgive(const struct server *server, struct connection *connection, int64_t away_ms,
                    struct error *err);

extern const struct lease_driver timed_leases;
