#include "quarantine/verify/decide.h"
#include "tests/unit/harness.h"

/* Each case changes one thing about a run that would be verified. */
struct fixture {
    struct pool pool;
    struct run run;
};

#define PART(fixture, list, index) (&(fixture)->run.list.items[index])
enum {
    VERIFIER,
    ORACLE
};

static struct texts one(struct pool *pool, const char *text)
{
    struct texts texts = {0};
    LIST_ADD(pool, &texts, text);
    return texts;
}

static void make_verified(struct fixture *f)
{
    struct pool *pool = &f->pool;
    struct run *run = &f->run;
    *run = (struct run){
        .request.route = ROUTE_LOCAL_RUN, .receipt.end = END_EXITED, .intake.taken_at = 1};
    LIST_ADD(pool, &run->artifacts, (struct artifact){"a", ARTIFACT_FILE, digest_of("a", 1)});

    struct round round = {.number = 1, .verifiers = one(pool, "path")};
    LIST_ADD(pool, &round.expectations, (struct expectation){one(pool, "a"), one(pool, "entry")});
    LIST_ADD(pool, &run->rounds, round);
    LIST_ADD(pool, &run->verifications,
             (struct verification){1, 1, "path", CHECK_VERIFIER, VERDICT_PASS,
                                   .artifact_set = artifacts_digest(&run->artifacts)});
    LIST_ADD(pool, &run->verifications,
             (struct verification){2, 1, "command", CHECK_ORACLE, VERDICT_PASS, .entry = "entry",
                                   .paths = one(pool, "a"),
                                   .digests = one(pool, pool_text(pool, digest_of("a", 1).hex))});
}

static void unchanged(UNUSED struct fixture *f)
{
}

static void submitted(struct fixture *f)
{
    f->run.request.route = ROUTE_INSPECT;
    f->run.receipt = receipt_blank(NULL);
}

static void verifier_fails(struct fixture *f)
{
    PART(f, verifications, VERIFIER)->verdict = VERDICT_FAIL;
}

static void verifier_saw_other_bytes(struct fixture *f)
{
    PART(f, verifications, VERIFIER)->artifact_set = digest_of("b", 1);
}

static void verifier_never_answered(struct fixture *f)
{
    LIST_ADD(&f->pool, &PART(f, rounds, 0)->verifiers, "malware");
}

static void oracle_fails(struct fixture *f)
{
    PART(f, verifications, ORACLE)->verdict = VERDICT_FAIL;
}

static void oracle_saw_other_bytes(struct fixture *f)
{
    PART(f, verifications, ORACLE)->digests.items[0] = pool_text(&f->pool, digest_of("b", 1).hex);
}

static void oracle_never_answered(struct fixture *f)
{
    f->run.verifications.count = 1;
}

static void advisory_oracle_fails(struct fixture *f)
{
    LIST_ADD(&f->pool, &f->run.verifications,
             (struct verification){3, 1, "style", CHECK_ORACLE, VERDICT_FAIL, .advisory = true});
}

static void no_oracle_is_required(struct fixture *f)
{
    PART(f, rounds, 0)->expectations.items[0].oracles.count = 0;
}

static void output_is_exempt(struct fixture *f)
{
    no_oracle_is_required(f);
    PART(f, rounds, 0)->expectations.items[0].is_exempt = true;
}

static void no_artifacts(struct fixture *f)
{
    f->run.artifacts.count = 0;
    PART(f, verifications, VERIFIER)->artifact_set = artifacts_digest(&f->run.artifacts);
}

static void new_round_is_unanswered(struct fixture *f)
{
    struct round round = *PART(f, rounds, 0);
    round.number = 2;
    LIST_ADD(&f->pool, &f->run.rounds, round);
}

static void earlier_fail_is_not_lifted(struct fixture *f)
{
    verifier_fails(f);
    new_round_is_unanswered(f);
}

static void exits_one(struct fixture *f)
{
    f->run.receipt.exit_code = 1;
}

static void exits_one_with_nothing(struct fixture *f)
{
    exits_one(f);
    no_artifacts(f);
}

static void times_out(struct fixture *f)
{
    f->run.receipt.end = END_TIMED_OUT;
}

static void supervisor_died(struct fixture *f)
{
    f->run.receipt = receipt_blank(NULL);
}

static void cancelled_late(struct fixture *f)
{
    LIST_ADD(&f->pool, &f->run.history, (struct transition){STATE_CANCEL_REQUESTED});
}

static void log_was_cut(struct fixture *f)
{
    f->run.receipt.limits_hit = one(&f->pool, "log");
}

static void probed_a_call(struct fixture *f)
{
    LIST_ADD(&f->pool, &f->run.receipt.denials, (struct denial){"io_uring_setup", 1, false});
}

static void tried_a_forbidden_call(struct fixture *f)
{
    LIST_ADD(&f->pool, &f->run.receipt.denials, (struct denial){"mount", 1, true});
}

static const struct {
    void (*change)(struct fixture *);
    enum state state;
} cases[] = {
    {unchanged, STATE_VERIFIED},
    {submitted, STATE_VERIFIED},
    {advisory_oracle_fails, STATE_VERIFIED},
    {log_was_cut, STATE_VERIFIED},
    {probed_a_call, STATE_VERIFIED},
    {output_is_exempt, STATE_MANUAL},
    {verifier_saw_other_bytes, STATE_SUCCEEDED_UNVERIFIED},
    {verifier_never_answered, STATE_SUCCEEDED_UNVERIFIED},
    {oracle_saw_other_bytes, STATE_SUCCEEDED_UNVERIFIED},
    {oracle_never_answered, STATE_SUCCEEDED_UNVERIFIED},
    {no_oracle_is_required, STATE_SUCCEEDED_UNVERIFIED},
    {no_artifacts, STATE_SUCCEEDED_UNVERIFIED},
    {new_round_is_unanswered, STATE_SUCCEEDED_UNVERIFIED},
    {verifier_fails, STATE_ARTIFACT_REJECTED},
    {oracle_fails, STATE_ARTIFACT_REJECTED},
    {earlier_fail_is_not_lifted, STATE_ARTIFACT_REJECTED},
    {tried_a_forbidden_call, STATE_ARTIFACT_REJECTED},
    {exits_one, STATE_PARTIAL},
    {exits_one_with_nothing, STATE_FAILED},
    {times_out, STATE_TIMED_OUT},
    {supervisor_died, STATE_UNKNOWN},
    {cancelled_late, STATE_CANCELLED},
};

TEST_ROWS(the_records_decide_the_state, COUNT_OF(cases))
{
    struct fixture fixture = {0};
    make_verified(&fixture);
    cases[_i].change(&fixture);
    ck_assert_str_eq(state_names[decide(&fixture.pool, &fixture.run).state],
                     state_names[cases[_i].state]);
    pool_free(&fixture.pool);
}
