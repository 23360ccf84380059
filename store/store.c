#include "store/store.h"

#include "base/os/environment.h"
#include "base/os/fd.h"
#include "base/os/folder.h"
#include "store/blobs/place.h"
#include "store/ledger/capacity.h"
#include "store/ledger/sqlite/database.h"
#include "store/node/folder.h"
#include "store/shared/shared.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#pragma weak shared_store_open

#define USUAL_LEASE_MS (20 * SECOND_MS)
#define LEAST_ROOM (16 * MIB)

bool store_address_read(const char *folder, struct store_address *out, struct error *err)
{
    const char *lease = environment_get("HOLDGATE_LEASE");
    *out = (struct store_address){folder, environment_get("HOLDGATE_LEDGER"),
                                  environment_get("HOLDGATE_BLOBS"), USUAL_LEASE_MS};
    if (lease && (!duration_parse(lease, &out->lease_ms) || out->lease_ms < SECOND_MS ||
                  out->lease_ms > HOUR_MS)) {
        return error_set(err, ERROR_USAGE, "HOLDGATE_LEASE takes 1s to 1h, not \"%s\"", lease);
    }
    out->patience_ms = 3 * out->lease_ms;
    return !out->ledger == !out->blobs ||
           error_set(err, ERROR_USAGE,
                     "a shared store needs both --ledger and --blobs, or their variables");
}

bool store_can_be_shared(void)
{
    return shared_store_open != NULL;
}

static bool make_folders(const char *path, const char *blobs)
{
    AUTO_CLOSE int fd = folder_make(AT_FDCWD, path, S_IRWXU) ? open(path, O_PATH | O_CLOEXEC) : -1;
    return fd >= 0 && folder_make(fd, blobs, S_IRWXU) && folder_make(fd, "work", S_IRWXU);
}

/* A node's caches are apart, so that it cannot harm an embedded store in the same folder. */
static bool open_folder(struct store *store, const char *path, bool may_make, struct error *err)
{
    const char *own = store->is_shared ? "cache" : ".";
    char absolute[PATH_MAX];
    store->node = POOL_NEW(&store->pool, struct node_folder);
    store->blobs = POOL_NEW(&store->pool, struct blob_store);
    store->node->dir_fd = store->blobs->dir_fd = -1;
    if ((may_make && !make_folders(path, pool_format(&store->pool, "%s/blobs", own))) ||
        !realpath(path, absolute) || (store->node->dir_fd = folder_open(AT_FDCWD, absolute)) < 0 ||
        (store->blobs->dir_fd = folder_open(store->node->dir_fd, own)) < 0) {
        error_record_errno(err, "cannot open the store %s", path);
        return may_make ? error_advise(err, "name a writable folder with --store or HOLDGATE_STORE")
                        : err->errnum == ENOENT && error_blame(err, ERROR_INPUT);
    }
    store->location = store->node->path = store->blobs->path = pool_text(&store->pool, absolute);
    store->node->images = store->is_shared ? "cache/images" : "images";
    return true;
}

bool store_open(const struct store_address *address, enum store_access access, struct store **out,
                struct error *err)
{
    AUTO_STORE *store = must_have(calloc(1, sizeof(*store)));
    store->is_shared = address->ledger != NULL;
    store->patience_ms = address->patience_ms;
    store->ledger = POOL_NEW(&store->pool, struct ledger);
    if (!open_folder(store, address->folder, store->is_shared || access != STORE_INSPECT, err)) {
        return false;
    }
    store->ledger->name = store->location;
    store->blobs->driver = &folder_blobs;
    if (store->is_shared ? !shared_store_open(store, address, access, err)
                         : !database_open(store->ledger, store->node->dir_fd, access, err)) {
        return false;
    }
    store->name = store->ledger->name;
    *out = store;
    store = NULL;
    return true;
}

void store_closep(struct store **store)
{
    struct store *self = *store;
    if (!self) {
        return;
    }
    if (self->ledger->driver) {
        self->ledger->driver->close(self->ledger);
    }
    if (self->blobs->bucket) {
        self->blobs->driver->close(self);
    }
    blobs_free_deleted(self);
    fd_close(&self->blobs->dir_fd);
    fd_close(&self->node->dir_fd);
    pool_free(&self->pool);
    free(self);
    *store = NULL;
}

void store_release_idle(const struct store *store)
{
    store->ledger->driver->rest(store->ledger);
}

bool store_probe(const struct store *store, struct error *err)
{
    struct statvfs disk;
    if (fstatvfs(store->node->dir_fd, &disk) != 0 ||
        (disk.f_blocks > 0 && disk.f_bavail * disk.f_frsize < (uint64_t)LEAST_ROOM &&
         (errno = ENOSPC))) {
        return blob_cannot_write(store, err);
    }
    /*
     * The cap would take every node from the balancer at once, and with them the way to make room.
     */
    return ledger_begin(store->ledger, err) &&
           ledger_end(store->ledger, store->is_shared || capacity_check(store->ledger, err), err) &&
           (!store->blobs->driver->probe || store->blobs->driver->probe(store, err));
}

bool store_check_format(const char *name, int64_t format, struct error *err)
{
    if (format > STORE_FORMAT) {
        error_record(err, ERROR_SYSTEM,
                     "the store %s has format %" PRId64 ", and this Holdgate reads %d", name,
                     format, STORE_FORMAT);
        return error_advise(err, "upgrade Holdgate");
    }
    return true;
}
