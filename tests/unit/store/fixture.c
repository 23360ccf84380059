#include "tests/unit/store/fixture.h"

#include "base/os/clock.h"
#include "base/os/folder.h"

#include <fcntl.h>
#include <stdlib.h>

struct fixture fixture_open(void)
{
    struct fixture made = {0};
    const char *location = mkdtemp(pool_text(&made.pool, "/tmp/store-test-XXXXXX"));
    ck_assert_ptr_nonnull(location);
    MUST(made, store_open(location, STORE_WRITE, &made.ours, &made.err));
    MUST(made, store_open(location, STORE_WRITE, &made.theirs, &made.err));
    return made;
}

void fixture_close(struct fixture *fixture)
{
    const char *location = pool_text(&fixture->pool, fixture->ours->location);
    store_closep(&fixture->ours);
    store_closep(&fixture->theirs);
    tree_remove(AT_FDCWD, location);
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
