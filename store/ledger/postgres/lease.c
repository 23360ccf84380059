/*
 * Across machines nobody knows who is alive. So a lease is a row that lapses by the database's
 * clock, unless a thread of its holder's process keeps renewing it.
 */
#include "base/os/fd.h"
#include "base/os/interrupt.h"
#include "base/os/parallel.h"
#include "base/text/text.h"
#include "store/ledger/postgres/server.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#define LONGEST_BEAT_MS 500 /* which is also how long a cancel can take to arrive */
/* A crash of the database may lose these. The worst that follows is a lease that lapses late. */
#define NO_FLUSH "set_config('synchronous_commit', 'off', true) IS NOT NULL"

static struct server *server_of(const struct ledger *ledger)
{
    return ((const struct session *)ledger->session)->server;
}

/* Needs the server's lock. */
static struct holder *find_holder(struct server *server, const char *id)
{
    LIST_EACH(holder, &server->holders) {
        if (text_equal(holder->id, id)) {
            return holder;
        }
    }
    return NULL;
}

static bool strike_off(void *context, const struct sql_row *row, UNUSED struct error *err)
{
    if (!row->values[1]) {
        json_object_del(context, row->values[0]);
    }
    return true;
}

/* Leaves in `holders` those that are to stop: interrupted, or taken over. */
static bool renew(struct server *server, json_t *holders)
{
    AUTO_POOL pool = {0};
    struct connection *connection = NULL;
    struct error left_for_the_next_beat;
    struct error *err = &left_for_the_next_beat;
    if (!connection_take(server, true, &connection, err)) {
        return false;
    }
    bool ok =
        connection_send(
            server, connection,
            "UPDATE leases SET expires_at = now_ms() + " NUMBER(
                "$2") " WHERE holder IN (SELECT key FROM json_each($1)) AND " NO_FLUSH
                      " RETURNING holder, interrupted_at",
            VALUES(sql_object(&pool, json_incref(holders)), sql_integer(server->lease_ms).text),
            err) &&
        connection_receive(server, connection, strike_off, holders, err);
    connection_give_back(server, connection);
    return ok;
}

bool leases_forgive(const struct server *server, struct connection *connection, int64_t away_ms,
                    struct error *err)
{
    // clang-format off
    static const char sql[] =
        "UPDATE leases SET expires_at = now_ms() + " NUMBER("$1") " WHERE (name, sharer) IN"
        " (SELECT name, sharer FROM leases WHERE expires_at - now_ms()"
        "  BETWEEN -" NUMBER("$2") " AND " NUMBER("$3") " FOR UPDATE SKIP LOCKED)";
    // clang-format on
    return connection_send(server, connection, sql,
                           VALUES(sql_integer(server->lease_ms).text, sql_integer(away_ms).text,
                                  sql_integer(MIN(away_ms, LONGEST_BEAT_MS)).text),
                           err) &&
           connection_receive(server, connection, NULL, NULL, err);
}

static void beat(struct server *server)
{
    AUTO_JSON *holders = json_object();
    pthread_mutex_lock(&server->lock);
    LIST_EACH(holder, &server->holders) {
        json_object_set_new(holders, holder->id, json_boolean(holder->is_listening));
    }
    pthread_mutex_unlock(&server->lock);
    if (json_object_size(holders) == 0 || !renew(server, holders)) {
        return;
    }
    pthread_mutex_lock(&server->lock);
    LIST_EACH(holder, &server->holders) {
        if (json_is_true(json_object_get(holders, holder->id))) {
            holder->is_listening = false;
            kill(getpid(), SIGIO);
        }
    }
    pthread_mutex_unlock(&server->lock);
}

static void *keep_renewing(void *context)
{
    struct server *server = context;
    for (;;) {
        poll(NULL, 0, (int)MIN(server->lease_ms / 4, LONGEST_BEAT_MS));
        background_lock();
        beat(server);
        background_unlock();
    }
    return NULL;
}

static bool add_holder(struct server *server, const char *id, struct error *err)
{
    struct holder holder = {0};
    memcpy(holder.id, id, sizeof(holder.id));
    pthread_mutex_lock(&server->lock);
    server->has_renewer = server->has_renewer || background_start(keep_renewing, server);
    bool ok = server->has_renewer || error_errno(err, "cannot start a thread");
    if (ok) {
        LIST_ADD(&server->pool, &server->holders, holder);
    }
    pthread_mutex_unlock(&server->lock);
    return ok;
}

/* If the database cannot be told, the rows lapse. */
static void drop_holder(const struct ledger *ledger, const char *id)
{
    struct server *server = server_of(ledger);
    pthread_mutex_lock(&server->lock);
    struct holder *holder = find_holder(server, id);
    if (holder) {
        *holder = server->holders.items[--server->holders.count];
    }
    pthread_mutex_unlock(&server->lock);
    sql_change(
        ledger,
        "WITH ended AS (DELETE FROM leases WHERE holder = $1 AND " NO_FLUSH " RETURNING name)"
        " SELECT pg_notify('" NEWS_CHANNEL "', '') FROM ended JOIN queue ON attempt_id = name",
        VALUES(id), &(struct error){0});
}

static bool take(struct lease *lease, bool *out_is_taken, struct error *err)
{
    struct server *server = server_of(lease->ledger);
    random_hex(lease->holder, sizeof(lease->holder) - 1);
    bool ok = sql_number(
        lease->ledger,
        "INSERT INTO leases VALUES ($1, '', $2, nextval('fences'),"
        " now_ms() + " NUMBER(
            "$3") ") ON CONFLICT (name, sharer) DO UPDATE"
                  " SET holder = $2, fence = excluded.fence, expires_at = excluded.expires_at,"
                  " interrupted_at = NULL WHERE leases.expires_at <= now_ms() RETURNING fence",
        VALUES(lease->name, lease->holder, sql_integer(server->lease_ms).text), &lease->fence, err);
    *out_is_taken = lease->fence > 0;
    return ok && (!*out_is_taken || add_holder(server, lease->holder, err));
}

static bool is_current(const struct lease *lease, bool *out, struct error *err)
{
    int64_t fence = 0;
    bool ok = sql_number(lease->ledger, "SELECT fence FROM leases WHERE holder = $1",
                         VALUES(lease->holder), &fence, err);
    *out = fence == lease->fence;
    return ok;
}

static void end(struct lease *lease)
{
    drop_holder(lease->ledger, lease->holder);
}

static void start_listening(struct lease *lease)
{
    struct server *server = server_of(lease->ledger);
    interrupt_arm();
    pthread_mutex_lock(&server->lock);
    find_holder(server, lease->holder)->is_listening = true;
    pthread_mutex_unlock(&server->lock);
}

static void interrupt(const struct ledger *ledger, const char *name)
{
    sql_change(ledger,
               "UPDATE leases SET interrupted_at = now_ms() WHERE name = $1 AND sharer = ''",
               VALUES(name), &(struct error){0});
}

/*
 * It waits for a collector's transaction, and clears away the rows of processes that died long ago.
 */
static bool pin(const struct ledger *ledger, const char *name, struct error *err)
{
    struct session *session = ledger->session;
    char *id = session->pins.id;
    if (!*id) {
        random_hex(id, sizeof(session->pins.id) - 1);
        if (!add_holder(session->server, id, err)) {
            return false;
        }
    }
    return sql_change(ledger,
                      "WITH dead AS (DELETE FROM leases WHERE expires_at < now_ms() - 86400000)"
                      " INSERT INTO leases SELECT $1, $2, $2, 0, now_ms() + " NUMBER(
                          "$3") " FROM store WHERE " NO_FLUSH " FOR SHARE ON CONFLICT DO NOTHING",
                      VALUES(name, id, sql_integer(session->server->lease_ms).text), err);
}

static void unpin(const struct ledger *ledger, const char *name)
{
    char *id = ((struct session *)ledger->session)->pins.id;
    if (*id && name) {
        sql_change(ledger, "DELETE FROM leases WHERE name = $1 AND sharer = $2", VALUES(name, id),
                   &(struct error){0});
    } else if (*id) {
        drop_holder(ledger, id);
        *id = '\0';
    }
}

static bool is_pinned(const struct ledger *ledger, const char *name)
{
    const struct session *session = ledger->session;
    int64_t count = 0;
    return !sql_number(ledger,
                       "SELECT count(*) FROM leases WHERE name = $1 AND sharer NOT IN ('', $2)"
                       " AND expires_at > now_ms()",
                       VALUES(name, session->pins.id), &count, &(struct error){0}) ||
           count > 0;
}

const struct lease_driver timed_leases = {
    take, is_current, end, start_listening, interrupt, pin, unpin, is_pinned,
};
