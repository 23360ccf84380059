#include "store/store.h"

#include "base/data/digest.h"
#include "base/os/fd.h"
#include "base/os/folder.h"
#include "base/text/path.h"
#include "store/ledger/sqlite/sql.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Writers never wait on SQLite. A reader can, briefly, while a log is being recovered. */
enum {
    BUSY_TIMEOUT_MS = 60000
};

#define RESERVE_BYTES MIB

static bool open_folder(struct store *store, const char *path, struct error *err)
{
    char absolute[PATH_MAX];
    if (!folder_make(AT_FDCWD, path, S_IRWXU) || !realpath(path, absolute) ||
        (store->dir_fd = folder_open(AT_FDCWD, absolute)) < 0 ||
        (store->lock_fd = openat(store->dir_fd, "lock", O_RDWR | O_CREAT | O_CLOEXEC, 0600)) < 0 ||
        !folder_make(store->dir_fd, "blobs", S_IRWXU) ||
        !folder_make(store->dir_fd, "work", S_IRWXU)) {
        error_record_errno(err, "cannot open the store %s", path);
        return error_advise(err, "name a writable folder with --store or HOLDGATE_STORE");
    }
    store->path = pool_text(&store->pool, absolute);
    return true;
}

static bool connect_ledger(struct store *store, struct error *err)
{
    const char *path = path_join(&store->pool, store->path, "ledger.db");
    if (sqlite3_open_v2(path, &store->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_FULLMUTEX, NULL) !=
        SQLITE_OK) {
        return sql_error(store, err);
    }
    sqlite3_busy_timeout(store->db, BUSY_TIMEOUT_MS);
    return true;
}

/* With a new ledger, every blob would look like garbage. */
static bool check_ledger_is_not_lost(const struct store *store, struct error *err)
{
    AUTO_POOL pool = {0};
    AUTO_CLOSE int fd = folder_open(store->dir_fd, "blobs");
    struct texts folders = {0};
    bool is_blank = false;
    if (!schema_is_blank(store, &is_blank, err)) {
        return false;
    }
    if (is_blank && folder_list(&pool, fd, &folders) && folders.count > 0) {
        error_record(err, ERROR_SYSTEM, "the store %s has blobs, but no ledger", store->path);
        return error_advise(err, "restore it from a backup, or start a new store");
    }
    return true;
}

static bool open_ledger(struct store *store, struct error *err)
{
    /* SQLite would make it readable by all, and gives its side files the same mode. */
    file_create(store->dir_fd, "ledger.db", 0600, "", 0);
    return connect_ledger(store, err) && check_ledger_is_not_lost(store, err) &&
           schema_prepare(store, err) && sql_run(store, "PRAGMA synchronous = FULL", err) &&
           sql_prepare(store, "SELECT 1 FROM sizes WHERE sha256 = ?1", NULL, 0, &store->size_query,
                       err);
}

/* No command fails for want of it. */
static void set_reserve_aside(const struct store *store)
{
    struct stat status;
    if (fstatat(store->dir_fd, "reserve", &status, 0) != 0 || status.st_size < RESERVE_BYTES) {
        AUTO_CLOSE int fd = openat(store->dir_fd, "reserve", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
        fallocate(fd, 0, 0, RESERVE_BYTES);
    }
}

static struct store *store_new(void)
{
    struct store *store = must_have(calloc(1, sizeof(*store)));
    store->dir_fd = store->lock_fd = -1;
    return store;
}

static bool open_to_write(const char *path, bool spends_reserve, struct store **out,
                          struct error *err)
{
    AUTO_STORE *store = store_new();
    if (!open_folder(store, path, err) || !sql_lock(store, err)) {
        return false;
    }
    /* Even opening the ledger takes room. */
    if (spends_reserve) {
        unlinkat(store->dir_fd, "reserve", 0);
    }
    if (!open_ledger(store, err)) {
        return false;
    }
    if (!spends_reserve) {
        set_reserve_aside(store);
    }
    sql_unlock(store);
    *out = store;
    store = NULL;
    return true;
}

bool store_open(const char *path, struct store **out, struct error *err)
{
    return open_to_write(path, false, out, err);
}

bool store_open_to_tidy(const char *path, struct store **out, struct error *err)
{
    return open_to_write(path, true, out, err);
}

bool store_open_to_inspect(const char *path, struct store **out, struct error *err)
{
    AUTO_STORE *store = store_new();
    char absolute[PATH_MAX];
    if (!realpath(path, absolute) || (store->dir_fd = folder_open(AT_FDCWD, absolute)) < 0) {
        error_record_errno(err, "cannot open the store %s", path);
        return err->errnum == ENOENT && error_blame(err, ERROR_INPUT);
    }
    store->path = pool_text(&store->pool, absolute);
    store->lock_fd = openat(store->dir_fd, "lock", O_RDONLY | O_CLOEXEC);
    if (faccessat(store->dir_fd, "ledger.db", F_OK, 0) == 0) {
        /* A read-only connection could not get past a journal that a crash has left. */
        if (!connect_ledger(store, err) || !sql_run(store, "PRAGMA query_only = ON", err)) {
            return false;
        }
        sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    }
    *out = store;
    store = NULL;
    return true;
}

/* A hold is a shared lock on one byte of the lock file, so it needs no room and dies with us. */
static struct flock byte_for(const char *name, short type)
{
    enum {
        OFFSET_HEX_LENGTH = 15
    };
    struct digest digest = digest_of(name, strlen(name));
    digest.hex[OFFSET_HEX_LENGTH] = '\0';
    return (struct flock){.l_type = type, .l_start = strtoll(digest.hex, NULL, 16), .l_len = 1};
}

bool store_pin(const struct store *store, const char *name, struct error *err)
{
    struct flock byte = byte_for(name, F_RDLCK);
    bool ok = sql_lock(store, err) && (fcntl(store->lock_fd, F_OFD_SETLK, &byte) == 0 ||
                                       error_errno(err, "cannot lock the store %s", store->path));
    sql_unlock(store);
    return ok;
}

void store_rest(const struct store *store)
{
    sqlite3_db_release_memory(store->db);
    fcntl(store->lock_fd, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
}

bool store_is_pinned(const struct store *store, const char *name)
{
    struct flock byte = byte_for(name, F_WRLCK);
    return fcntl(store->lock_fd, F_OFD_GETLK, &byte) != 0 || byte.l_type != F_UNLCK;
}

void store_closep(struct store **store)
{
    if (!*store) {
        return;
    }
    /* Closing can checkpoint, and a checkpoint must not race a writer. */
    struct error ignored;
    if ((*store)->db) {
        sql_lock(*store, &ignored);
        sqlite3_finalize((*store)->size_query);
        sqlite3_close((*store)->db);
    }
    fd_close(&(*store)->lock_fd);
    fd_close(&(*store)->dir_fd);
    pool_free(&(*store)->pool);
    free(*store);
    *store = NULL;
}
