/* Statements and transactions on PostgreSQL, through outages. */
#include "base/os/clock.h"
#include "base/text/text.h"
#include "store/ledger/postgres/server.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>

enum {
    MOST_UNANSWERED = 1000,
    RECONNECT_PAUSE_MS = 200,
};

struct statement {
    const char *sql;
    struct texts values;
    sql_row_fn *take;
    void *context;
    bool has_given_rows;
};

static bool pass_on(void *context, const struct sql_row *row, struct error *err)
{
    struct statement *statement = context;
    statement->has_given_rows = true;
    return !statement->take || statement->take(statement->context, row, err);
}

/* The second try is made at once, since an idle connection may have been lost long ago. */
static bool may_try_again(size_t tries, int64_t deadline_ms, const struct error *err)
{
    return err->errnum == ENOTCONN && (tries == 1 || (clock_ms_until(deadline_ms) > 0 &&
                                                      poll(NULL, 0, RECONNECT_PAUSE_MS) <= 0));
}

/* After `opening`, if there is one. The connection is the caller's to give back. */
static bool start(const struct ledger *ledger, const char *opening, struct statement *statement,
                  struct connection **out, struct error *err)
{
    struct server *server = ((const struct session *)ledger->session)->server;
    int64_t deadline_ms = clock_monotonic_ms() + ledger->patience_ms;
    for (size_t tries = 1;; tries++) {
        struct connection *connection = NULL;
        if (connection_take(server, false, &connection, err)) {
            if ((!opening || connection_send(server, connection, opening, NO_VALUES, err)) &&
                connection_send(server, connection, statement->sql, statement->values, err) &&
                connection_receive(server, connection, pass_on, statement, err)) {
                *out = connection;
                return true;
            }
            connection_give_back(server, connection);
        }
        if (statement->has_given_rows || !may_try_again(tries, deadline_ms, err)) {
            return false;
        }
    }
}

static bool query(const struct ledger *ledger, const char *sql, struct texts values,
                  sql_row_fn *take, void *context, struct error *err)
{
    struct session *self = ledger->session;
    struct connection *connection = self->transaction;
    if (connection) {
        return connection_send(self->server, connection, sql, values, err) &&
               ((!take && connection->unanswered < MOST_UNANSWERED) ||
                connection_receive(self->server, connection, take, context, err));
    }
    bool ok =
        start(ledger, NULL, &(struct statement){sql, values, take, context}, &connection, err);
    if (ok) {
        connection_give_back(self->server, connection);
    }
    return ok;
}

/* In every transaction, so that a node stops writing when a newer one has upgraded the ledger. */
static bool check_may_write(void *context, const struct sql_row *row, struct error *err)
{
    const struct ledger *ledger = context;
    const struct session *self = ledger->session;
    if (row->values[1] && !self->may_be_migrating) {
        error_record(err, ERROR_SYSTEM, "the store %s is a copy that is not finished",
                     ledger->name);
        return error_advise(err, "run `holdgate migrate` again");
    }
    return store_check_format(ledger->name, strtoll(row->values[0], NULL, 10), err);
}

static bool begin(const struct ledger *ledger, struct error *err)
{
    struct session *self = ledger->session;
    struct statement lock = {"SELECT format, migrating_since FROM store FOR UPDATE", NO_VALUES,
                             check_may_write, (void *)ledger};
    return start(ledger, "BEGIN", &lock, &self->transaction, err);
}

static bool finish(struct session *self, const char *sql, struct error *err)
{
    struct connection *connection = self->transaction;
    bool ok = connection_send(self->server, connection, sql, NO_VALUES, err) &&
              connection_receive(self->server, connection, NULL, NULL, err);
    self->transaction = NULL;
    connection_give_back(self->server, connection);
    return ok;
}

/* The answer to a commit was lost. Once the lock is ours again, the chain says how it ended. */
static bool was_committed(const struct ledger *ledger, struct error *err)
{
    struct error outage;
    int64_t is_there = 0;
    bool is_known = begin(ledger, &outage);
    if (is_known) {
        is_known =
            sql_number(ledger, "SELECT 1 FROM chain WHERE seq = " NUMBER("$1") " AND hash = $2",
                       VALUES(sql_integer(ledger->appended_seq).text, ledger->appended.hex),
                       &is_there, &outage);
        finish(ledger->session, "ROLLBACK", &outage);
    }
    if (!is_known) {
        err->errnum = ECONNRESET;
        error_record_remedy(err, "it may have been recorded: look before you repeat it");
    }
    return is_there;
}

static bool end(const struct ledger *ledger, bool ok, struct error *err)
{
    struct session *self = ledger->session;
    if (!ok) {
        finish(self, "ROLLBACK", &(struct error){0});
        return false;
    }
    bool has_appended = ledger->appended_seq > 0;
    if (has_appended) {
        connection_send(self->server, self->transaction, "NOTIFY " NEWS_CHANNEL, NO_VALUES, err);
    }
    return finish(self, "COMMIT", err) ||
           (has_appended && err->errnum == ENOTCONN && was_committed(ledger, err));
}

static bool await_news(const struct ledger *ledger, int timeout_ms)
{
    struct session *self = ledger->session;
    struct error seen_by_queries_too;
    if (!self->listener && connection_open(self->server, &self->listener, &seen_by_queries_too) &&
        connection_run(self->server, self->listener, "LISTEN " NEWS_CHANNEL,
                       &seen_by_queries_too)) {
        return true; /* since there may have been news before it listened */
    }
    PGconn *conn = self->listener ? self->listener->conn : NULL;
    poll(&(struct pollfd){PQsocket(conn), POLLIN}, 1, timeout_ms);
    if (!conn || self->listener->is_broken || !PQconsumeInput(conn)) {
        connection_close(self->listener);
        self->listener = NULL;
        return false;
    }
    bool has_news = false;
    for (PGnotify *news; (news = PQnotifies(conn)); has_news = true) {
        PQfreemem(news);
    }
    return has_news;
}

static void rest(const struct ledger *ledger)
{
    lease_unpin(ledger, NULL);
}

static void close_session(const struct ledger *ledger)
{
    struct session *self = ledger->session;
    rest(ledger);
    connection_close(self->listener);
    free(self);
}

static bool begin_audit(const struct ledger *ledger, struct pool *pool, struct integrity *integrity,
                        struct error *err)
{
    struct session *self = ledger->session;
    struct statement patiently = {"SET LOCAL idle_in_transaction_session_timeout = 0"};
    integrity->is_readable = start(ledger, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
                                   &patiently, &self->transaction, err);
    return integrity->is_readable && postgres_check_schema(ledger, pool, &integrity->faults, err);
}

static bool end_audit(const struct ledger *ledger, bool ok, UNUSED struct pool *pool,
                      UNUSED struct integrity *integrity, UNUSED struct error *err)
{
    finish(ledger->session, "ROLLBACK", &(struct error){0});
    return ok;
}

static const struct ledger_driver driver = {
    query, begin, end, await_news, rest, close_session, begin_audit, end_audit, &timed_leases,
};

bool postgres_open(struct ledger *ledger, const struct store_address *address,
                   enum store_access access, struct error *err)
{
    struct server *server = NULL;
    if (!server_find(address, &server, err)) {
        return false;
    }
    struct session *self = must_have(calloc(1, sizeof(*self)));
    *self = (struct session){server, .may_be_migrating = access == STORE_MIGRATE};
    *ledger = (struct ledger){&driver, self, server->name};
    if (!server->has_schema && access != STORE_INSPECT) {
        if (!postgres_prepare_schema(ledger, err)) {
            return false;
        }
        server->has_schema = true;
    }
    /* Only now, so that a wrong address is reported at once. */
    ledger->patience_ms = access == STORE_INSPECT ? 0 : address->patience_ms;
    return true;
}
