/*
 * For bench/cluster: `replay FOLDER ATTEMPT COUNT` writes the records of a finished submission
 * COUNT times over, under new ids and in the transactions that the service uses. It stores and
 * checks no bytes, so all that it waits for is the ledger.
 */
#include "base/os/clock.h"
#include "base/os/fd.h"
#include "base/text/units.h"
#include "store/ledger/cache.h"
#include "store/ledger/capacity.h"
#include "store/ledger/projects.h"
#include "store/ledger/queue.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool accept_run(struct store *store, struct pool *pool, const struct run *model,
                       struct error *err)
{
    AUTO_LEASE lease = {0};
    struct ledger *ledger = store->ledger;
    struct run run = {model->request, .has_receipt = model->has_receipt, model->receipt,
                      .intake = model->intake, model->artifacts};
    char id[sizeof("0123456789abcdef")];
    random_hex(id, sizeof(id) - 1);
    run.request.run_id = id;
    run.request.attempt_id = pool_format(pool, "%s.1", id);
    run_add_transition(pool, &run, STATE_ARTIFACT_PENDING, NULL);
    struct sized_blob blob = {digest_of(id, strlen(id)), 1, .is_new = true};
    struct sized_blobs blobs = {&blob, 1};
    blob.object = pool_format(pool, "%s.%" PRId64 ".0", blob.sha256.hex, clock_now_ms());
    return lease_take(ledger, run.request.attempt_id, &lease, err) && ledger_begin(ledger, err) &&
           ledger_end(ledger,
                      projects_check_room(ledger, request_project(&run.request), 1, 1, err) &&
                          capacity_count(ledger, &blobs, err) && capacity_check(ledger, err) &&
                          blobs_keep(&(struct blobs){store}, &blobs, err) &&
                          ledger_append(ledger, &lease, &run, err) && queue_add(ledger, &run, err),
                      err);
}

static bool save(struct ledger *ledger, struct pool *pool, const struct lease *lease,
                 struct run *run, enum state state, struct error *err)
{
    if (!ledger_begin(ledger, err)) {
        return false;
    }
    bool ok = ledger_refresh_history(ledger, pool, run, err);
    bool has_ended = state != run_state(run);
    struct cache_entry found = {digest_of(lease->name, strlen(lease->name)), "{}"};
    if (has_ended) {
        run_add_transition(pool, run, state, NULL);
    }
    return ledger_end(
        ledger,
        ok && ledger_append(ledger, lease, run, err) &&
            (!has_ended || (cache_put(ledger, &(struct cache_entries){&found, 1}, err) &&
                            queue_remove(ledger, lease->name, err))),
        err);
}

/* The round is recorded, then what the verifiers found, then the last oracle, then the state. */
static bool check_run(struct ledger *ledger, struct pool *pool, const struct lease *lease,
                      const struct run *model, struct error *err)
{
    struct run run;
    if (!ledger_load(ledger, pool, lease->name, &run, err)) {
        return false;
    }
    const size_t counts[] = {0, model->verifications.count - 1, model->verifications.count};
    bool ok = true;
    run.rounds = model->rounds;
    run.verifications = model->verifications;
    for (size_t i = 0; ok && i < COUNT_OF(counts); i++) {
        run.verifications.count = counts[i];
        ok = save(ledger, pool, lease, &run, STATE_ARTIFACT_PENDING, err);
    }
    return ok && save(ledger, pool, lease, &run, run_state(model), err);
}

static bool replay(struct store *store, const struct run *model, struct error *err)
{
    AUTO_POOL pool = {0};
    struct claim claim = {0};
    bool ok = accept_run(store, &pool, model, err);
    /* Another process may have taken this run. If so, one of its own is about to be free. */
    for (int tries = 0; ok && !claim.lease.name && tries < 1000; tries++) {
        ok = queue_claim(store->ledger, &pool, (struct work_kinds){.checks = true}, &claim, err);
    }
    ok = ok && (claim.lease.name || error_set(err, ERROR_SYSTEM, "there is no run to claim")) &&
         check_run(store->ledger, &pool, &claim.lease, model, err);
    lease_end(&claim.lease);
    return ok;
}

int main(int argc, char **argv)
{
    AUTO_POOL pool = {0};
    AUTO_STORE *store = NULL;
    struct store_address address;
    struct run model;
    struct error err;
    int64_t count = 0;
    if (argc != 4 || !count_parse(argv[3], &count)) {
        fputs("This program is started by bench/cluster.\n", stderr);
        return EXIT_FAILURE;
    }
    bool ok = store_address_read(argv[1], &address, &err) &&
              (address.ledger || error_set(&err, ERROR_USAGE, "it needs a shared store")) &&
              store_open(&address, STORE_WRITE, &store, &err) &&
              ledger_load(store->ledger, &pool, argv[2], &model, &err);
    for (int64_t i = 0; ok && i < count; i++) {
        ok = replay(store, &model, &err);
    }
    if (!ok) {
        fprintf(stderr, "replay: %s\n", err.message);
    }
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
