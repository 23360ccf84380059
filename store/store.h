/*
 * A store has three parts, which the code above it knows only through their headers:
 *
 *     ledger/    the records, the leases, the queue and the tokens
 *     blobs/     bytes by digest
 *     node/      this machine's own files: workspaces and unpacked images
 *
 * All three lie in one private folder. docs/store.md has its layout.
 */
#pragma once

#include "base/data/pool.h"
#include "base/error.h"

struct store {
    const char *location; /* what opens it again from anywhere, and names it in messages */
    struct ledger *ledger;
    struct blob_store *blobs;
    struct node_folder *node;
    struct pool pool;
};

enum store_access {
    STORE_WRITE,           /* makes it on first use, and upgrades an older format */
    STORE_WRITE_WHEN_FULL, /* the same, after giving up the room that is set aside for a full disk
                            */
    STORE_INSPECT,         /* makes and changes nothing, and does not look into the ledger */
};

#define AUTO_STORE CLEANUP(store_closep) struct store

/* One that a newer Holdgate has written is refused untouched. */
bool store_open(const char *location, enum store_access access, struct store **out,
                struct error *err);
void store_closep(struct store **store);
/* For a store that stays open between tasks: gives up its pins and its cached pages. */
void store_release_idle(const struct store *store);
