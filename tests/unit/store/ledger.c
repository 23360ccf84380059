#include "store/ledger/events.h"
#include "store/ledger/integrity.h"
#include "store/ledger/queue.h"
#include "tests/unit/store/fixture.h"

TEST(what_is_appended_loads_the_same_for_another_connection)
{
    AUTO_FIXTURE f = fixture_open();
    struct run run = fixture_run(&f, "aa", NULL);
    LIST_ADD(&f.pool, &run.artifacts,
             (struct artifact){"na\xefve\n", ARTIFACT_FILE, digest_of("a", 1), 1});
    MUST(f, fixture_append(&f, f.ours, NULL, &run));
    run_add_transition(&f.pool, &run, STATE_VERIFIED, "it's \"right\"");
    MUST(f, fixture_append(&f, f.ours, NULL, &run));

    struct run loaded = fixture_load(&f, f.theirs, "aa.1");
    ck_assert_str_eq(codec_dump(&f.pool, &run_codec, &loaded),
                     codec_dump(&f.pool, &run_codec, &run));
    struct integrity integrity = {0};
    MUST(f, integrity_check(f.theirs->ledger, &f.pool, &integrity, &f.err));
    ck_assert(integrity.faults.count == 0 && integrity.records == 4);
}

TEST(a_stale_writer_gets_a_conflict_and_loses_nothing)
{
    AUTO_FIXTURE f = fixture_open();
    struct run ours = fixture_run(&f, "aa", NULL);
    MUST(f, fixture_append(&f, f.ours, NULL, &ours));
    struct run theirs = fixture_load(&f, f.theirs, "aa.1");
    run_add_transition(&f.pool, &theirs, STATE_CANCEL_REQUESTED, NULL);
    MUST(f, fixture_append(&f, f.theirs, NULL, &theirs));

    run_add_transition(&f.pool, &ours, STATE_VERIFIED, NULL);
    MUST_FAIL(f, fixture_append(&f, f.ours, NULL, &ours), ERROR_CONFLICT);
    MUST(f, ledger_refresh_history(f.ours->ledger, &f.pool, &ours, &f.err));
    run_add_transition(&f.pool, &ours, STATE_CANCELLED, NULL);
    MUST(f, fixture_append(&f, f.ours, NULL, &ours));
    ck_assert_uint_eq(fixture_load(&f, f.theirs, "aa.1").history.count, 3);
}

TEST(an_attempt_is_made_only_once)
{
    AUTO_FIXTURE f = fixture_open();
    struct run first = fixture_run(&f, "aa", NULL);
    struct run twin = fixture_run(&f, "aa", NULL);
    MUST(f, fixture_append(&f, f.ours, NULL, &first));
    MUST_FAIL(f, fixture_append(&f, f.theirs, NULL, &twin), ERROR_CONFLICT);
}

static const struct {
    enum state from;
    enum state to;
    bool is_legal;
} moves[] = {
    {STATE_ARTIFACT_REJECTED, STATE_ARTIFACT_PENDING, true},
    {STATE_ARTIFACT_REJECTED, STATE_VERIFIED, false},
    {STATE_ARTIFACT_REJECTED, STATE_MANUAL, false},
    {STATE_SUCCEEDED_UNVERIFIED, STATE_MANUAL, true},
    {STATE_SUCCEEDED_UNVERIFIED, STATE_VERIFIED, false},
    {STATE_CANCEL_REQUESTED, STATE_VERIFIED, false},
    {STATE_ROLLED_BACK, STATE_ARTIFACT_PENDING, false},
    {STATE_FAILED, STATE_RUNNING, false},
};

TEST_ROWS(only_legal_transitions_are_appended, COUNT_OF(moves))
{
    AUTO_FIXTURE f = fixture_open();
    struct run run = fixture_run(&f, "aa", NULL);
    run_add_transition(&f.pool, &run, moves[_i].from, NULL);
    MUST(f, fixture_append(&f, f.ours, NULL, &run));
    run_add_transition(&f.pool, &run, moves[_i].to, NULL);
    ck_assert(fixture_append(&f, f.ours, NULL, &run) == moves[_i].is_legal);

    struct run_status status;
    MUST(f, ledger_status(f.theirs->ledger, "aa.1", &status, &f.err));
    ck_assert_int_eq(status.state, moves[_i].is_legal ? moves[_i].to : moves[_i].from);
}

TEST(a_transaction_that_is_given_up_leaves_nothing)
{
    AUTO_FIXTURE f = fixture_open();
    struct ledger *ledger = f.ours->ledger;
    struct run run = fixture_run(&f, "aa", NULL);
    const char *found = NULL;
    int64_t queued = -1;
    MUST(f, ledger_begin(ledger, &f.err) && ledger_append(ledger, NULL, &run, &f.err) &&
                queue_add(ledger, &run, &f.err));
    MUST_FAIL(f, ledger_find(f.theirs->ledger, &f.pool, NULL, "aa", &found, &f.err),
              ERROR_NOT_FOUND);
    ledger_end(ledger, false, &f.err);
    MUST_FAIL(f, ledger_find(ledger, &f.pool, NULL, "aa", &found, &f.err), ERROR_NOT_FOUND);
    ck_assert(queue_count(ledger, NULL, &queued, &f.err) && queued == 0);
}

static const struct {
    const char *project;
    const char *name;
    const char *found;
} names[] = {
    {NULL, "last", "ab2.1"}, {"red", "last", "ab1.1"}, {NULL, "ab1", "ab1.1"},
    {NULL, "ab", NULL},      {"red", "ab", "ab1.1"},   {"red", "ab2", NULL},
    {"red", "ab2.1", NULL},  {NULL, "ab1.2", NULL},
};

TEST_ROWS(a_name_is_looked_up_within_a_project, COUNT_OF(names))
{
    AUTO_FIXTURE f = fixture_open();
    struct run red = fixture_run(&f, "ab1", "red");
    struct run blue = fixture_run(&f, "ab2", "blue");
    const char *found = NULL;
    MUST(f, fixture_append(&f, f.ours, NULL, &red) && fixture_append(&f, f.ours, NULL, &blue));
    bool ok =
        ledger_find(f.ours->ledger, &f.pool, names[_i].project, names[_i].name, &found, &f.err);
    ck_assert_pstr_eq(ok ? found : NULL, names[_i].found);
}

TEST(lists_and_events_follow_the_records)
{
    AUTO_FIXTURE f = fixture_open();
    struct run runs[] = {fixture_run(&f, "aa", NULL), fixture_run(&f, "bb", NULL)};
    MUST(f,
         fixture_append(&f, f.ours, NULL, &runs[0]) && fixture_append(&f, f.ours, NULL, &runs[1]));
    run_add_transition(&f.pool, &runs[0], STATE_VERIFIED, NULL);
    MUST(f, fixture_append(&f, f.ours, NULL, &runs[0]));

    struct run_page page;
    MUST(f,
         ledger_list(f.theirs->ledger, &f.pool, &(struct run_filter){.limit = 1}, &page, &f.err));
    ck_assert_str_eq(page.items[0].run_id, "bb");
    MUST(f, ledger_list(f.theirs->ledger, &f.pool,
                        &(struct run_filter){.before = page.next, .limit = 1}, &page, &f.err));
    ck_assert_str_eq(page.items[0].state, "verified");
    ck_assert_ptr_null(page.next);

    struct events events;
    MUST(f, events_after(f.theirs->ledger, &f.pool, 0, &events, &f.err));
    ck_assert_uint_eq(events.count, 3);
    ck_assert_str_eq(events.items[1].run_id, "bb");
    MUST(f, events_after(f.theirs->ledger, &f.pool, events.items[1].id, &events, &f.err));
    ck_assert_uint_eq(events.count, 1);
}
