#include "tests/unit/store/fixture.h"

#include <sys/wait.h>
#include <unistd.h>

TEST(a_lease_has_one_holder_at_a_time)
{
    AUTO_FIXTURE f = fixture_open();
    CLEANUP(lease_end) struct lease ours = {0};
    CLEANUP(lease_end) struct lease theirs = {0};
    MUST(f, lease_take(f.ours->ledger, "aa.1", &ours, &f.err));
    ck_assert(lease_is_held(f.theirs->ledger, "aa.1") && !lease_is_held(f.theirs->ledger, "aa.2"));
    MUST_FAIL(f, lease_take(f.theirs->ledger, "aa.1", &theirs, &f.err), ERROR_REFUSED);
    MUST_FAIL(f, lease_take(f.ours->ledger, "aa.1", &theirs, &f.err), ERROR_REFUSED);
    lease_end(&ours);
    MUST(f, lease_take(f.theirs->ledger, "aa.1", &theirs, &f.err));
}

TEST(a_holder_whose_lease_was_taken_over_can_append_nothing)
{
    AUTO_FIXTURE f = fixture_open();
    struct run run = fixture_run(&f, "aa", NULL);
    struct lease first = {0};
    CLEANUP(lease_end) struct lease second = {0};
    MUST(f, lease_take(f.ours->ledger, "aa.1", &first, &f.err) &&
                fixture_append(&f, f.ours, &first, &run));
    struct lease lapsed = first;
    lease_end(&first);
    MUST(f, lease_take(f.theirs->ledger, "aa.1", &second, &f.err));
    ck_assert_int_gt(second.fence, lapsed.fence);

    run_add_transition(&f.pool, &run, STATE_VERIFIED, NULL);
    MUST_FAIL(f, fixture_append(&f, f.ours, &lapsed, &run), ERROR_CONFLICT);
    MUST(f, fixture_append(&f, f.theirs, &second, &run));
}

TEST(leases_and_pins_lapse_with_their_process)
{
    AUTO_FIXTURE f = fixture_open();
    int status = -1;
    pid_t holder = fork();
    if (holder == 0) {
        struct store *own = NULL;
        struct lease lease = {0};
        /* Spelled otherwise, so that it does not use its parent's connections. */
        f.address.ledger = f.address.ledger ? pool_format(&f.pool, "%s&", f.address.ledger) : NULL;
        f.address.lease_ms = SECOND_MS;
        _exit(!(store_open(&f.address, STORE_WRITE, &own, &f.err) &&
                lease_take(own->ledger, "aa.1", &lease, &f.err) &&
                lease_pin(own->ledger, "aa.1", &f.err)));
    }
    ck_assert(waitpid(holder, &status, 0) == holder && status == 0);
    if (f.ours->is_shared) {
        sleep(1);
    }
    ck_assert(!lease_is_held(f.ours->ledger, "aa.1") && !lease_is_pinned(f.ours->ledger, "aa.1"));
}

TEST(a_pin_is_shared_and_does_not_stand_in_the_way_of_a_lease)
{
    AUTO_FIXTURE f = fixture_open();
    CLEANUP(lease_end) struct lease lease = {0};
    MUST(f,
         lease_pin(f.ours->ledger, "aa.1", &f.err) && lease_pin(f.theirs->ledger, "aa.1", &f.err));
    MUST(f, lease_take(f.theirs->ledger, "aa.1", &lease, &f.err));
    ck_assert(lease_is_pinned(f.theirs->ledger, "aa.1"));
    store_release_idle(f.ours);
    ck_assert(!lease_is_pinned(f.theirs->ledger, "aa.1"));
}
