/*
 * Connections to PostgreSQL. They are in libpq's pipeline mode, so that a transaction's writes cost
 * no round trip each while it holds the lock that all nodes wait for.
 */
#include "base/os/clock.h"
#include "base/text/text.h"
#include "store/ledger/postgres/server.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_CONNECTIONS = 8, /* of one process */
    TEXT_TYPE = 25,
};

static const char *option_of(const PQconninfoOption *options, const char *keyword)
{
    while (!text_equal(options->keyword, keyword)) {
        options++;
    }
    return options->val ? options->val : "";
}

/* libpq's own message about a bad URL may quote the password. */
static bool server_make(const struct store_address *address, struct server **out, struct error *err)
{
    bool is_url = text_starts_with(address->ledger, "postgresql://") ||
                  text_starts_with(address->ledger, "postgres://");
    PQconninfoOption *options = is_url ? PQconninfoParse(address->ledger, NULL) : NULL;
    /* An unescaped @ leaves a part of the password in the host, and a / in the database's name. */
    if (!options || strchr(option_of(options, "host"), '@') ||
        strchr(option_of(options, "dbname"), '@')) {
        PQconninfoFree(options);
        error_record(err, ERROR_USAGE, "--ledger takes postgresql://USER@HOST:PORT/DATABASE");
        return error_advise(err, "percent-encode a password in it, or put that in ~/.pgpass");
    }
    struct server *self = *out = must_have(calloc(1, sizeof(*self)));
    const char *port = option_of(options, "port");
    self->url = pool_text(&self->pool, address->ledger);
    self->name = pool_format(&self->pool, "postgresql://%s%s%s/%s", option_of(options, "host"),
                             *port ? ":" : "", port, option_of(options, "dbname"));
    self->lease_ms = address->lease_ms;
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->has_idle, NULL);
    PQconninfoFree(options);
    return true;
}

bool server_find(const struct store_address *address, struct server **out, struct error *err)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct server *servers;
    pthread_mutex_lock(&lock);
    for (*out = servers; *out && !text_equal((*out)->url, address->ledger);) {
        *out = (*out)->next;
    }
    if (!*out && server_make(address, out, err)) {
        (*out)->next = servers;
        servers = *out;
    }
    pthread_mutex_unlock(&lock);
    return *out != NULL;
}

static int errnum_of(const char *sqlstate)
{
    AUTO_POOL pool = {0};
    const char *class = sqlstate ? pool_bytes(&pool, sqlstate, 2) : "08";
    /* Lost, out of room, shutting down or deadlocked; idle for too long; or now a standby. */
    return text_is_one_of(class, "08 53 57 40") || text_is_one_of(sqlstate, "25P03 25006")
               ? ENOTCONN
           : text_is_one_of(sqlstate, "42P01 42703 42883 22P02 XX001 XX002") ? EBADMSG
                                                                             : 0;
}

static bool fail(const struct server *server, struct connection *connection, const PGresult *result,
                 struct error *err)
{
    const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    message = message ? message : PQerrorMessage(connection->conn);
    error_record(err, ERROR_SYSTEM, "cannot use the ledger in %s: %.*s", server->name,
                 (int)strcspn(message, "\n"), message);
    err->errnum = errnum_of(PQresultErrorField(result, PG_DIAG_SQLSTATE));
    connection->is_broken = true;
    return false;
}

bool connection_run(const struct server *server, struct connection *connection, const char *script,
                    struct error *err)
{
    PQexitPipelineMode(connection->conn);
    PGresult *result = PQexec(connection->conn, script);
    bool ok = PQresultStatus(result) == PGRES_COMMAND_OK || fail(server, connection, result, err);
    PQclear(result);
    return ok && (PQenterPipelineMode(connection->conn) || fail(server, connection, NULL, err));
}

static void ignore_notice(UNUSED void *context, UNUSED const char *message)
{
}

bool connection_open(const struct server *server, struct connection **out, struct error *err)
{
    AUTO_POOL pool = {0};
    struct short_text lease_ms = sql_integer(server->lease_ms);
    /* The URL overrides what comes before it. */
    const char *const keys[] = {
        "connect_timeout",           "tcp_user_timeout", "keepalives_idle", "target_session_attrs",
        "fallback_application_name", "dbname",           "client_encoding", NULL};
    const char *const values[] = {"5",        lease_ms.text, "5",   "primary",
                                  "holdgate", server->url,   "UTF8"};
    /* A node that is frozen or cut off within a transaction would hold up all the others. */
    const char *settings =
        pool_format(&pool,
                    "SET idle_in_transaction_session_timeout = %s; SET tcp_user_timeout = %s;"
                    " SET default_transaction_isolation = 'read committed'; SET jit = off",
                    lease_ms.text, lease_ms.text);
    struct connection *self = must_have(calloc(1, sizeof(*self)));
    self->conn = must_have(PQconnectdbParams(keys, values, true));
    PQsetNoticeProcessor(self->conn, ignore_notice, NULL);
    if (PQstatus(self->conn) == CONNECTION_OK ? !connection_run(server, self, settings, err)
                                              : !fail(server, self, NULL, err)) {
        connection_close(self);
        return false;
    }
    *out = self;
    return true;
}

void connection_close(struct connection *connection)
{
    if (connection) {
        PQfinish(connection->conn);
        pool_free(&connection->pool);
        free(connection);
    }
}

/* Holders could not renew in an outage, so the first node back must not find their runs free. */
static bool connect_anew(struct server *server, struct connection **out, struct error *err)
{
    struct connection *connection = NULL;
    bool ok = connection_open(server, &connection, err);
    pthread_mutex_lock(&server->lock);
    bool was_away = server->is_away && server->heard_at_ms != 0;
    int64_t away_ms = clock_monotonic_ms() - server->heard_at_ms;
    pthread_mutex_unlock(&server->lock);
    ok = ok && (!was_away || leases_forgive(server, connection, away_ms, err));
    pthread_mutex_lock(&server->lock);
    server->is_away = !ok;
    pthread_mutex_unlock(&server->lock);
    if (!ok) {
        connection_close(connection);
    }
    *out = ok ? connection : NULL;
    return ok;
}

bool connection_take(struct server *server, bool is_urgent, struct connection **out,
                     struct error *err)
{
    pthread_mutex_lock(&server->lock);
    while (!server->idle && server->open_count >= MOST_CONNECTIONS && !is_urgent) {
        pthread_cond_wait(&server->has_idle, &server->lock);
    }
    *out = server->idle;
    server->idle = *out ? (*out)->next_idle : NULL;
    server->open_count += !*out;
    pthread_mutex_unlock(&server->lock);
    if (!*out && !connect_anew(server, out, err)) {
        connection_give_back(server, NULL);
    }
    return *out != NULL;
}

/* When one has been lost, so have the idle ones. */
void connection_give_back(struct server *server, struct connection *connection)
{
    pthread_mutex_lock(&server->lock);
    if (connection) {
        connection->next_idle = server->idle;
        server->idle = connection;
        server->heard_at_ms = connection->is_broken ? server->heard_at_ms : clock_monotonic_ms();
    } else {
        server->open_count--;
    }
    for (bool is_lost = connection && connection->is_broken; is_lost && server->idle;) {
        struct connection *lost = server->idle;
        server->idle = lost->next_idle;
        server->open_count--;
        connection_close(lost);
        pthread_cond_signal(&server->has_idle);
    }
    pthread_cond_signal(&server->has_idle); /* a thousand requests may be waiting for this one */
    pthread_mutex_unlock(&server->lock);
}

/* The server starts its clock for an idle transaction only at a sync, so each statement has one. */
static bool add_sync(struct connection *connection)
{
    connection->unanswered++;
    return PQpipelineSync(connection->conn);
}

bool connection_send(const struct server *server, struct connection *connection, const char *sql,
                     struct texts values, struct error *err)
{
    AUTO_POOL pool = {0};
    Oid *types = pool_array(&pool, values.count, sizeof(*types));
    const char **texts = pool_array(&pool, values.count, sizeof(*texts));
    for (size_t i = 0; i < values.count; i++) {
        const char *value = values.items[i];
        types[i] = TEXT_TYPE;
        texts[i] = !value || text_is_utf8(value) ? value : text_to_utf8(&pool, value);
    }
    /* One text may be given values that it does not use. */
    const char *key = pool_format(&pool, "%zu %s", values.count, sql);
    const char *name = map_get(&connection->prepared, key);
    bool ok = !connection->is_broken;
    if (!name) {
        size_t number = connection->prepared.count;
        name = number < MOST_PREPARED ? pool_format(&connection->pool, "s%zu", number) : "";
        if (*name) {
            map_put(&connection->pool, &connection->prepared, pool_text(&connection->pool, key),
                    name);
        }
        ok = ok && PQsendPrepare(connection->conn, name, sql, (int)values.count, types) &&
             add_sync(connection);
    }
    return (ok &&
            PQsendQueryPrepared(connection->conn, name, (int)values.count, texts, NULL, NULL, 0) &&
            add_sync(connection)) ||
           fail(server, connection, NULL, err);
}

static bool pass_rows(const PGresult *result, sql_row_fn *take, void *context, struct error *err)
{
    const char *names[MOST_COLUMNS];
    const char *values[MOST_COLUMNS];
    int count = MIN(PQnfields(result), MOST_COLUMNS);
    bool ok = true;
    for (int row = 0; ok && row < PQntuples(result); row++) {
        for (int i = 0; i < count; i++) {
            names[i] = PQfname(result, i);
            values[i] = PQgetisnull(result, row, i) ? NULL : PQgetvalue(result, row, i);
        }
        ok = take(context, &(struct sql_row){(size_t)count, names, values}, err);
    }
    return ok;
}

static bool receive_one(const struct server *server, struct connection *connection,
                        sql_row_fn *take, void *context, struct error *err)
{
    bool ok = true;
    if (take) {
        PQsetSingleRowMode(connection->conn); /* an audit reads more than fits in memory */
    }
    for (PGresult *result; ok && (result = PQgetResult(connection->conn)); PQclear(result)) {
        ok = PQresultStatus(result) == PGRES_FATAL_ERROR
                 ? fail(server, connection, result, err)
                 : !take || pass_rows(result, take, context, err);
    }
    PGresult *end = ok ? PQgetResult(connection->conn) : NULL;
    ok = ok && (PQresultStatus(end) == PGRES_PIPELINE_SYNC || fail(server, connection, end, err));
    PQclear(end);
    return ok;
}

bool connection_receive(const struct server *server, struct connection *connection,
                        sql_row_fn *take, void *context, struct error *err)
{
    bool ok = true;
    while (ok && connection->unanswered > 0) {
        bool is_last = --connection->unanswered == 0;
        ok = receive_one(server, connection, is_last ? take : NULL, context, err);
    }
    connection->is_broken |= !ok;
    return ok;
}
