#include "tests/unit/store/fixture.h"

#include "base/os/clock.h"
#include "base/os/fd.h"
#include "base/os/folder.h"

#include <fcntl.h>
#include <libpq-fe.h>
#include <stdlib.h>

static void use_new_schema(struct fixture *fixture)
{
    char name[sizeof("0123456789abcdef")];
    random_hex(name, sizeof(name) - 1);
    PGconn *conn = PQconnectdb(fixture->address.ledger);
    PQclear(PQexec(conn, pool_format(&fixture->pool, "CREATE SCHEMA s%s", name)));
    PQfinish(conn);
    fixture->address.ledger = pool_format(&fixture->pool, "%s?options=-csearch_path%%3Ds%s",
                                          fixture->address.ledger, name);
}

struct fixture fixture_open(void)
{
    struct fixture made = {0};
    made.folder = mkdtemp(pool_text(&made.pool, "/tmp/store-test-XXXXXX"));
    MUST(made, made.folder && store_address_read(made.folder, &made.address, &made.err));
    if (made.address.ledger) {
        use_new_schema(&made);
    }
    MUST(made, store_open(&made.address, STORE_WRITE, &made.ours, &made.err));
    if (made.address.ledger) {
        made.address.folder = pool_format(&made.pool, "%s/other-node", made.folder);
    }
    MUST(made, store_open(&made.address, STORE_WRITE, &made.theirs, &made.err));
    return made;
}

void fixture_close(struct fixture *fixture)
{
    store_closep(&fixture->ours);
    store_closep(&fixture->theirs);
    tree_remove(AT_FDCWD, fixture->folder);
    pool_free(&fixture->pool);
}

struct run fixture_run(struct fixture *fixture, const char *run_id, const char *project)
{
    struct run run = {.receipt = receipt_blank(NULL),
                      .request = {run_id, pool_format(&fixture->pool, "%s.1", run_id), 1,
                                  .project = project, .created_at = clock_now_ms()}};
    run_add_transition(&fixture->pool, &run, STATE_ARTIFACT_PENDING, NULL);
    return run;
}

bool fixture_append(struct fixture *fixture, struct store *store, const struct lease *lease,
                    struct run *run)
{
    struct error *err = &fixture->err;
    return ledger_begin(store->ledger, err) &&
           ledger_end(store->ledger, ledger_append(store->ledger, lease, run, err), err);
}

struct run fixture_load(struct fixture *fixture, struct store *store, const char *attempt_id)
{
    struct run run;
    MUST(*fixture, ledger_load(store->ledger, &fixture->pool, attempt_id, &run, &fixture->err));
    return run;
}
