/*
 * A store is a private folder:
 *
 *     ledger.db      the records (ledger.h)
 *     blobs/ab/ab... bytes by digest (blobs.h)
 *     images/ab.../  unpacked job images, by the digest of their tarball (images.h)
 *     work/NAME/     one folder for each command at work (workspace.h)
 *     lock           held by whoever is writing to the ledger
 */
#pragma once

#include "base/data/pool.h"
#include "base/error.h"

struct store {
    const char *path; /* absolute */
    int dir_fd;
    int lock_fd;
    struct sqlite3 *db;
    struct pool pool;
};

#define AUTO_STORE CLEANUP(store_closep) struct store

/* Makes the store on first use. One written by a newer Holdgate is refused untouched. */
bool store_open(const char *path, struct store **out, struct error *err);
void store_closep(struct store **store);
