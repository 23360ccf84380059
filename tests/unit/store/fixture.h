/*
 * The tests in this folder are the store's contract. They use only its public headers, and any back
 * end must pass them. Only fixture_open knows which one it is: the shared store that
 * HOLDGATE_LEDGER and HOLDGATE_BLOBS name, in a new schema, or else an embedded one.
 */
#pragma once

#include "store/blobs/blobs.h"
#include "store/ledger/lease.h"
#include "tests/unit/harness.h"

/* Two connections to one new store, as two processes would have. */
struct fixture {
    struct pool pool;
    const char *folder;
    struct store_address address;
    struct store *ours;
    struct store *theirs;
    struct error err;
};

#define AUTO_FIXTURE CLEANUP(fixture_close) struct fixture
#define MUST(fixture, call) ck_assert_msg(call, "%s", (fixture).err.message)
#define MUST_FAIL(fixture, call, wanted) ck_assert(!(call) && (fixture).err.code == (wanted))

struct fixture fixture_open(void);
void fixture_close(struct fixture *fixture);

/* A first attempt in `artifact_pending`, which is not on record yet. */
struct run fixture_run(struct fixture *fixture, const char *run_id, const char *project);
/* In a transaction of its own. */
bool fixture_append(struct fixture *fixture, struct store *store, const struct lease *lease,
                    struct run *run);
struct run fixture_load(struct fixture *fixture, struct store *store, const char *attempt_id);
