/*
 * A store has three parts, which the code above it knows only through their headers:
 *
 *                                                          embedded     shared
 *     ledger/    records, leases, the queue and tokens     SQLite       PostgreSQL
 *     blobs/     bytes by digest                           a folder     S3
 *     node/      workspaces and unpacked images            a folder     a folder on each machine
 *
 * An embedded store is one private folder. docs/store.md has its layout.
 */
#pragma once

#include "base/data/pool.h"
#include "base/error.h"

enum {
    STORE_FORMAT = 2
};

struct store_address {
    const char *folder;
    const char *ledger; /* these two are URLs, or NULL for an embedded store */
    const char *blobs;
    int64_t lease_ms;    /* how long a node, or a server, may be silent */
    int64_t patience_ms; /* how long to wait for a database that has gone away */
};

/* The rest of it comes from HOLDGATE_LEDGER, HOLDGATE_BLOBS and HOLDGATE_LEASE. */
bool store_address_read(const char *folder, struct store_address *out, struct error *err);
/* Whether this program has the shared back ends. `holdgate` itself would start slower with them. */
bool store_can_be_shared(void);

struct store {
    const char *location; /* of the folder; absolute */
    const char *name;     /* for messages */
    bool is_shared;
    int64_t patience_ms;
    struct ledger *ledger;
    struct blob_store *blobs;
    struct node_folder *node;
    struct pool pool;
};

enum store_access {
    STORE_WRITE,           /* makes it on first use, and upgrades an older format */
    STORE_WRITE_WHEN_FULL, /* the same, after giving up the room set aside for a full disk */
    STORE_INSPECT,         /* changes no record or blob, and does not look into the ledger */
    STORE_MIGRATE,         /* as the target of a copy, which need not be finished */
};

#define AUTO_STORE CLEANUP(store_closep) struct store

/* One that a newer Holdgate has written is refused untouched. */
bool store_open(const struct store_address *address, enum store_access access, struct store **out,
                struct error *err);
void store_closep(struct store **store);
/* For a store that stays open between tasks: gives up its pins and its cached pages. */
void store_release_idle(const struct store *store);
/* Whether it could take a run now: the ledger answers, and there is room for bytes. */
bool store_probe(const struct store *store, struct error *err);
/* Fails for the format of a newer Holdgate. */
bool store_check_format(const char *name, int64_t format, struct error *err);

struct migration {
    int64_t records; /* these three count what this call copied */
    int64_t blobs;
    int64_t bytes;
    const char *head;
};

/* Copies the embedded store in the address's folder to the shared one, from where it had got to. */
bool store_migrate(const struct store_address *address, struct pool *pool, struct migration *out,
                   struct error *err);
