#include "store/store.h"

#include "base/os/fd.h"
#include "base/os/folder.h"
#include "base/text/path.h"
#include "store/sql.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

/* Writers never wait on SQLite. A reader can, briefly, while a log is being recovered. */
enum {
    BUSY_TIMEOUT_MS = 60000
};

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

static bool open_ledger(struct store *store, struct error *err)
{
    /* SQLite would make it readable by all, and gives its side files the same mode. */
    file_create(store->dir_fd, "ledger.db", 0600, "", 0);

    const char *path = path_join(&store->pool, store->path, "ledger.db");
    if (sqlite3_open_v2(path, &store->db, SQLITE_OPEN_READWRITE, NULL) != SQLITE_OK) {
        return sql_error(store, err);
    }
    sqlite3_busy_timeout(store->db, BUSY_TIMEOUT_MS);
    return schema_prepare(store, err) && sql_run(store, "PRAGMA synchronous = FULL", err);
}

bool store_open(const char *path, struct store **out, struct error *err)
{
    AUTO_STORE *store = must_have(calloc(1, sizeof(*store)));
    store->dir_fd = store->lock_fd = -1;
    if (!open_folder(store, path, err) || !sql_lock(store, err) || !open_ledger(store, err)) {
        return false;
    }
    sql_unlock(store);
    *out = store;
    store = NULL;
    return true;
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
        sqlite3_close((*store)->db);
    }
    fd_close(&(*store)->lock_fd);
    fd_close(&(*store)->dir_fd);
    pool_free(&(*store)->pool);
    free(*store);
    *store = NULL;
}
