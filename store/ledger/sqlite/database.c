/* Opening and closing the embedded ledger, and its transactions. */
#include "store/ledger/sqlite/database.h"

#include "base/os/fd.h"
#include "base/os/folder.h"
#include "base/text/path.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* Writers never wait on SQLite. A reader can, briefly, while a log is being recovered. */
    BUSY_TIMEOUT_MS = 60000,
    NEWS_INTERVAL_MS = 100,
};

#define RESERVE_BYTES MIB

static struct database *database_of(const struct ledger *ledger)
{
    return ledger->session;
}

bool database_lock(const struct ledger *ledger, struct error *err)
{
    return TEMP_FAILURE_RETRY(flock(database_of(ledger)->lock_fd, LOCK_EX)) == 0 ||
           error_errno(err, "cannot lock the store %s", ledger->name);
}

void database_unlock(const struct ledger *ledger)
{
    flock(database_of(ledger)->lock_fd, LOCK_UN);
}

static bool connect_database(const struct ledger *ledger, struct error *err)
{
    AUTO_POOL pool = {0};
    return database_connect(ledger, path_join(&pool, ledger->name, "ledger.db"), err) &&
           sqlite3_busy_timeout(database_of(ledger)->db, BUSY_TIMEOUT_MS) == SQLITE_OK;
}

/* With a new ledger, every blob would look like garbage. */
static bool check_ledger_is_not_lost(const struct ledger *ledger, struct error *err)
{
    struct database *self = ledger->session;
    AUTO_POOL pool = {0};
    AUTO_CLOSE int fd = folder_open(self->dir_fd, "blobs");
    struct texts folders = {0};
    bool is_blank = false;
    if (!schema_is_blank(ledger, &is_blank, err)) {
        return false;
    }
    if (is_blank && folder_list(&pool, fd, &folders) && folders.count > 0) {
        error_record(err, ERROR_SYSTEM, "the store %s has blobs, but no ledger", ledger->name);
        return error_advise(err, "restore it from a backup, or start a new store");
    }
    return true;
}

static bool open_database(struct ledger *ledger, struct error *err)
{
    struct database *self = ledger->session;
    /* SQLite would make it readable by all, and gives its side files the same mode. */
    file_create(self->dir_fd, "ledger.db", 0600, "", 0);
    return connect_database(ledger, err) && check_ledger_is_not_lost(ledger, err) &&
           schema_prepare(ledger, err) &&
           sqlite3_busy_timeout(self->db, BUSY_TIMEOUT_MS) == SQLITE_OK &&
           database_run(ledger, "PRAGMA synchronous = FULL", err);
}

/* No command fails for want of it. */
static void set_reserve_aside(const struct ledger *ledger)
{
    struct database *self = ledger->session;
    struct stat status;
    if (fstatat(self->dir_fd, "reserve", &status, 0) != 0 || status.st_size < RESERVE_BYTES) {
        AUTO_CLOSE int fd = openat(self->dir_fd, "reserve", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
        fallocate(fd, 0, 0, RESERVE_BYTES);
    }
}

static bool open_to_write(struct ledger *ledger, bool spends_reserve, struct error *err)
{
    struct database *self = ledger->session;
    self->lock_fd = openat(self->dir_fd, "lock", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (self->lock_fd < 0) {
        error_record_errno(err, "cannot open the store %s", ledger->name);
        return error_advise(err, "name a writable folder with --store or HOLDGATE_STORE");
    }
    if (!database_lock(ledger, err)) {
        return false;
    }
    /* Even opening the database takes room. */
    if (spends_reserve) {
        unlinkat(self->dir_fd, "reserve", 0);
    }
    bool ok = open_database(ledger, err);
    if (ok && !spends_reserve) {
        set_reserve_aside(ledger);
    }
    database_unlock(ledger);
    return ok;
}

static bool open_to_inspect(struct ledger *ledger, struct error *err)
{
    struct database *self = ledger->session;
    self->lock_fd = openat(self->dir_fd, "lock", O_RDONLY | O_CLOEXEC);
    if (faccessat(self->dir_fd, "ledger.db", F_OK, 0) != 0) {
        return true;
    }
    /* A read-only connection could not get past a journal that a crash has left. */
    if (!connect_database(ledger, err) || !database_run(ledger, "PRAGMA query_only = ON", err)) {
        return false;
    }
    sqlite3_db_config(self->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    return true;
}

static bool end(const struct ledger *ledger, bool ok, struct error *err)
{
    ok = ok && sql_change(ledger, "COMMIT", NO_VALUES, err);
    if (!ok) {
        database_run(ledger, "ROLLBACK", &(struct error){0});
    }
    database_unlock(ledger);
    database_run(ledger, USUAL_CACHE, &(struct error){0});
    return ok;
}

static bool begin(const struct ledger *ledger, struct error *err)
{
    return database_lock(ledger, err) && ((sql_change(ledger, "BEGIN IMMEDIATE", NO_VALUES, err) &&
                                           database_run(ledger, LARGE_CACHE, err)) ||
                                          end(ledger, false, err));
}

static bool await_news(UNUSED const struct ledger *ledger, int timeout_ms)
{
    poll(NULL, 0, MIN(timeout_ms, NEWS_INTERVAL_MS));
    return false;
}

static void rest(const struct ledger *ledger)
{
    sqlite3_db_release_memory(database_of(ledger)->db);
    lease_unpin(ledger, NULL);
}

static void close_database(const struct ledger *ledger)
{
    struct database *self = ledger->session;
    /* Closing can checkpoint, and a checkpoint must not race a writer. */
    if (self->db) {
        database_lock(ledger, &(struct error){0});
    }
    database_disconnect(self);
    fd_close(&self->lock_fd);
    free(self);
}

static const struct ledger_driver driver = {
    database_query,     begin,        end, await_news, rest, close_database, database_begin_audit,
    database_end_audit, &file_leases,
};

bool database_open(struct ledger *ledger, int dir_fd, enum store_access access, struct error *err)
{
    struct database *self = ledger->session = must_have(malloc(sizeof(*self)));
    *self = (struct database){dir_fd, -1};
    ledger->driver = &driver;
    return access == STORE_INSPECT ? open_to_inspect(ledger, err)
                                   : open_to_write(ledger, access == STORE_WRITE_WHEN_FULL, err);
}
