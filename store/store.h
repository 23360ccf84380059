/*
 * A store is a private folder:
 *
 *     ledger.db      the records (ledger.h)
 *     blobs/ab/ab... bytes by digest (blobs.h)
 *     images/ab.../  unpacked job images, by the digest of their tarball (images.h)
 *     work/NAME/     one folder for each command at work (workspace.h)
 *     lock           held by whoever is changing the ledger or the blobs
 *     reserve        room that is set aside for collecting garbage on a full disk
 */
#pragma once

#include "base/data/pool.h"
#include "base/error.h"

struct store {
    const char *path; /* absolute */
    int dir_fd;
    int lock_fd;
    struct sqlite3 *db;
    struct sqlite3_stmt *size_query; /* prepared once, since intake asks it of every file */
    const char *project; /* while this is set, the ledger finds and lists no other project's runs */
    struct pool pool;
};

#define AUTO_STORE CLEANUP(store_closep) struct store

/* Makes the store on first use. One written by a newer Holdgate is refused untouched. */
bool store_open(const char *path, struct store **out, struct error *err);
void store_closep(struct store **store);

/* The same, after giving up the reserve. The next store_open sets it aside again. */
bool store_open_to_tidy(const char *path, struct store **out, struct error *err);
/* Makes and changes nothing, and does not look into the ledger. Without one, `db` is NULL. */
bool store_open_to_inspect(const char *path, struct store **out, struct error *err);

/*
 * Keeps garbage collection off an attempt's bytes, a blob or an image, by id or digest, until the
 * store is closed. Look for them afterwards: they may have gone already. Not in a transaction.
 */
bool store_pin(const struct store *store, const char *name, struct error *err);
/* For a store that stays open between tasks: gives up its holds and its cached pages. */
void store_rest(const struct store *store);
/* Whether another process holds it. Inside a transaction, a "no" lasts until that ends. */
bool store_is_pinned(const struct store *store, const char *name);
