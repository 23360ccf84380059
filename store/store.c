#include "store/store.h"

#include "base/os/fd.h"
#include "base/os/folder.h"
#include "store/blobs/place.h"
#include "store/ledger/lease.h"
#include "store/ledger/sqlite/connection.h"
#include "store/node/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

static bool make_folders(const char *path)
{
    AUTO_CLOSE int fd = folder_make(AT_FDCWD, path, S_IRWXU) ? open(path, O_PATH | O_CLOEXEC) : -1;
    return fd >= 0 && folder_make(fd, "blobs", S_IRWXU) && folder_make(fd, "work", S_IRWXU);
}

static bool open_folder(struct store *store, const char *path, bool may_make, struct error *err)
{
    char absolute[PATH_MAX];
    int fd = -1;
    if ((may_make && !make_folders(path)) || !realpath(path, absolute) ||
        (fd = folder_open(AT_FDCWD, absolute)) < 0) {
        error_record_errno(err, "cannot open the store %s", path);
        return may_make ? error_advise(err, "name a writable folder with --store or HOLDGATE_STORE")
                        : err->errnum == ENOENT && error_blame(err, ERROR_INPUT);
    }
    store->location = pool_text(&store->pool, absolute);
    store->node = POOL_NEW(&store->pool, struct node_folder);
    store->blobs = POOL_NEW(&store->pool, struct blob_store);
    *store->node = (struct node_folder){store->location, fd};
    *store->blobs = (struct blob_store){store->location, fd};
    return true;
}

bool store_open(const char *location, enum store_access access, struct store **out,
                struct error *err)
{
    AUTO_STORE *store = must_have(calloc(1, sizeof(*store)));
    if (!open_folder(store, location, access != STORE_INSPECT, err) ||
        !ledger_open(store->location, store->node->dir_fd, access, &store->ledger, err)) {
        return false;
    }
    *out = store;
    store = NULL;
    return true;
}

void store_closep(struct store **store)
{
    if (!*store) {
        return;
    }
    ledger_close((*store)->ledger);
    if ((*store)->node) {
        fd_close(&(*store)->node->dir_fd);
    }
    pool_free(&(*store)->pool);
    free(*store);
    *store = NULL;
}

void store_release_idle(const struct store *store)
{
    ledger_shrink(store->ledger);
    lease_unpin_all(store->ledger);
}
