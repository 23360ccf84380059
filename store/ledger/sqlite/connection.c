#include "store/ledger/sqlite/connection.h"

#include "base/os/fd.h"
#include "base/os/folder.h"
#include "base/text/path.h"
#include "store/ledger/sqlite/sql.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Writers never wait on SQLite. A reader can, briefly, while a log is being recovered. */
enum {
    BUSY_TIMEOUT_MS = 60000
};

#define RESERVE_BYTES MIB

static bool connect_database(struct ledger *ledger, struct error *err)
{
    AUTO_POOL pool = {0};
    const char *path = path_join(&pool, ledger->path, "ledger.db");
    if (sqlite3_open_v2(path, &ledger->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_FULLMUTEX, NULL) !=
        SQLITE_OK) {
        return sql_error(ledger, err);
    }
    sqlite3_busy_timeout(ledger->db, BUSY_TIMEOUT_MS);
    return true;
}

/* With a new ledger, every blob would look like garbage. */
static bool check_ledger_is_not_lost(const struct ledger *ledger, struct error *err)
{
    AUTO_POOL pool = {0};
    AUTO_CLOSE int fd = folder_open(ledger->dir_fd, "blobs");
    struct texts folders = {0};
    bool is_blank = false;
    if (!schema_is_blank(ledger, &is_blank, err)) {
        return false;
    }
    if (is_blank && folder_list(&pool, fd, &folders) && folders.count > 0) {
        error_record(err, ERROR_SYSTEM, "the store %s has blobs, but no ledger", ledger->path);
        return error_advise(err, "restore it from a backup, or start a new store");
    }
    return true;
}

static bool open_database(struct ledger *ledger, struct error *err)
{
    /* SQLite would make it readable by all, and gives its side files the same mode. */
    file_create(ledger->dir_fd, "ledger.db", 0600, "", 0);
    return connect_database(ledger, err) && check_ledger_is_not_lost(ledger, err) &&
           schema_prepare(ledger, err) &&
           sqlite3_busy_timeout(ledger->db, BUSY_TIMEOUT_MS) == SQLITE_OK &&
           sql_run(ledger, "PRAGMA synchronous = FULL", err) &&
           sql_prepare(ledger, "SELECT 1 FROM sizes WHERE sha256 = ?1", NULL, 0,
                       &ledger->size_query, err);
}

/* No command fails for want of it. */
static void set_reserve_aside(const struct ledger *ledger)
{
    struct stat status;
    if (fstatat(ledger->dir_fd, "reserve", &status, 0) != 0 || status.st_size < RESERVE_BYTES) {
        AUTO_CLOSE int fd = openat(ledger->dir_fd, "reserve", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
        fallocate(fd, 0, 0, RESERVE_BYTES);
    }
}

static bool open_to_write(struct ledger *ledger, bool spends_reserve, struct error *err)
{
    ledger->lock_fd = openat(ledger->dir_fd, "lock", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (ledger->lock_fd < 0) {
        error_record_errno(err, "cannot open the store %s", ledger->path);
        return error_advise(err, "name a writable folder with --store or HOLDGATE_STORE");
    }
    if (!sql_lock(ledger, err)) {
        return false;
    }
    /* Even opening the database takes room. */
    if (spends_reserve) {
        unlinkat(ledger->dir_fd, "reserve", 0);
    }
    bool ok = open_database(ledger, err);
    if (ok && !spends_reserve) {
        set_reserve_aside(ledger);
    }
    sql_unlock(ledger);
    return ok;
}

static bool open_to_inspect(struct ledger *ledger, struct error *err)
{
    ledger->lock_fd = openat(ledger->dir_fd, "lock", O_RDONLY | O_CLOEXEC);
    if (faccessat(ledger->dir_fd, "ledger.db", F_OK, 0) != 0) {
        return true;
    }
    /* A read-only connection could not get past a journal that a crash has left. */
    if (!connect_database(ledger, err) || !sql_run(ledger, "PRAGMA query_only = ON", err)) {
        return false;
    }
    sqlite3_db_config(ledger->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    return true;
}

bool ledger_open(const char *path, int dir_fd, enum store_access access, struct ledger **out,
                 struct error *err)
{
    *out = must_have(malloc(sizeof(**out)));
    **out = (struct ledger){path, dir_fd, -1};
    return access == STORE_INSPECT ? open_to_inspect(*out, err)
                                   : open_to_write(*out, access == STORE_WRITE_WHEN_FULL, err);
}

void ledger_close(struct ledger *ledger)
{
    if (!ledger) {
        return;
    }
    /* Closing can checkpoint, and a checkpoint must not race a writer. */
    struct error ignored;
    if (ledger->db) {
        sql_lock(ledger, &ignored);
        sqlite3_finalize(ledger->size_query);
        sqlite3_close(ledger->db);
    }
    fd_close(&ledger->lock_fd);
    free(ledger);
}

void ledger_shrink(const struct ledger *ledger)
{
    sqlite3_db_release_memory(ledger->db);
}
