#include "store/ledger/queue.h"
#include "store/ledger/projects.h"
#include "tests/unit/store/fixture.h"

static const struct work_kinds any = {true, true, true};

static void enqueue(struct fixture *f, const char *run_id, const char *project, enum route route,
                    int64_t size)
{
    struct ledger *ledger = f->ours->ledger;
    struct run run = fixture_run(f, run_id, project);
    run.request.route = route;
    LIST_ADD(&f->pool, &run.artifacts,
             (struct artifact){"a", ARTIFACT_FILE, digest_of("a", 1), size});
    MUST(*f, fixture_append(f, f->ours, NULL, &run) && ledger_begin(ledger, &f->err) &&
                 ledger_end(ledger, queue_add(ledger, &run, &f->err), &f->err));
}

static const char *claim_next(struct fixture *f, struct work_kinds kinds, struct claim *claim)
{
    MUST(*f, queue_claim(f->theirs->ledger, &f->pool, kinds, claim, &f->err));
    return claim->lease.name;
}

static void finish(struct fixture *f, struct claim *claim)
{
    struct ledger *ledger = f->theirs->ledger;
    MUST(*f, ledger_begin(ledger, &f->err) &&
                 ledger_end(ledger, queue_remove(ledger, claim->lease.name, &f->err), &f->err));
    lease_end(&claim->lease);
}

TEST(projects_take_turns_however_long_their_queues_are)
{
    AUTO_FIXTURE f = fixture_open();
    static const char *const arrivals[] = {"a1", "a2", "a3", "b1", "b2", "c1"};
    static const char *const turns[] = {"a1.1", "b1.1", "c1.1", "a2.1", "b2.1", "a3.1"};
    struct claim claim;
    for (size_t i = 0; i < COUNT_OF(arrivals); i++) {
        enqueue(&f, arrivals[i], pool_bytes(&f.pool, arrivals[i], 1), ROUTE_INSPECT, 1);
    }
    for (size_t i = 0; i < COUNT_OF(turns); i++) {
        ck_assert_pstr_eq(claim_next(&f, any, &claim), turns[i]);
        finish(&f, &claim);
    }
    ck_assert_ptr_null(claim_next(&f, any, &claim));
}

TEST(a_worker_gets_only_the_kinds_that_it_takes)
{
    AUTO_FIXTURE f = fixture_open();
    struct claim claim;
    enqueue(&f, "aa", NULL, ROUTE_LOCAL_RUN, 1);
    enqueue(&f, "bb", NULL, ROUTE_INSPECT, GIB);
    enqueue(&f, "cc", NULL, ROUTE_INSPECT, 1);
    ck_assert_pstr_eq(claim_next(&f, (struct work_kinds){.checks = true}, &claim), "cc.1");
    finish(&f, &claim);
    ck_assert_ptr_null(claim_next(&f, (struct work_kinds){.checks = true}, &claim));
    ck_assert_pstr_eq(claim_next(&f, (struct work_kinds){false, true, true}, &claim), "bb.1");
    ck_assert(claim.is_large && claim.count == 1);
    finish(&f, &claim);
    ck_assert_pstr_eq(claim_next(&f, (struct work_kinds){.jobs = true}, &claim), "aa.1");
    finish(&f, &claim);
}

TEST(a_job_waits_while_its_project_has_as_many_as_it_may_and_a_submission_does_not)
{
    AUTO_FIXTURE f = fixture_open();
    struct claim first;
    struct claim next;
    MUST(f, projects_set_limits(f.ours->ledger, &(struct project){"red", .max_jobs = 1}, &f.err));
    enqueue(&f, "aa", "red", ROUTE_LOCAL_RUN, 1);
    enqueue(&f, "bb", "red", ROUTE_LOCAL_RUN, 1);
    enqueue(&f, "cc", "red", ROUTE_INSPECT, 1);
    ck_assert_pstr_eq(claim_next(&f, any, &first), "aa.1");
    ck_assert_pstr_eq(claim_next(&f, any, &next), "cc.1");
    finish(&f, &next);
    ck_assert_ptr_null(claim_next(&f, any, &next));
    finish(&f, &first);
    ck_assert_pstr_eq(claim_next(&f, any, &next), "bb.1");
    finish(&f, &next);
}

TEST(a_projects_bytes_count_until_they_expire)
{
    AUTO_FIXTURE f = fixture_open();
    struct ledger *ledger = f.theirs->ledger;
    MUST(f, projects_set_limits(ledger, &(struct project){"red", .max_queued = 1, 100}, &f.err));
    enqueue(&f, "aa", "red", ROUTE_INSPECT, 70);
    MUST(f, projects_check_room(ledger, "red", 0, 30, &f.err) &&
                projects_check_room(ledger, "blue", 9, GIB, &f.err));
    MUST_FAIL(f, projects_check_room(ledger, "red", 0, 31, &f.err), ERROR_TOO_LARGE);
    MUST_FAIL(f, projects_check_room(ledger, "red", 1, 0, &f.err), ERROR_BUSY);
    struct run run = fixture_load(&f, f.ours, "aa.1");
    run.expiry = (struct expiry){1, "somebody"};
    MUST(f, fixture_append(&f, f.ours, NULL, &run) &&
                projects_check_room(ledger, "red", 0, 100, &f.err));
}
