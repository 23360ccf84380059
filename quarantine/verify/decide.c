#include "quarantine/verify/decide.h"

#include "base/data/map.h"
#include "base/text/text.h"
#include "quarantine/verify/standing.h"

static const struct field verdict_fields[] = {
    ENUM_FIELD(struct verdicts, execution, verdict_names),
    ENUM_FIELD(struct verdicts, policy, verdict_names),
    ENUM_FIELD(struct verdicts, validity, verdict_names),
    ENUM_FIELD(struct verdicts, correctness, verdict_names),
};
const struct codec verdicts_codec = CODEC(struct verdicts, verdict_fields);

static enum verdict judge_execution(const struct receipt *receipt)
{
    if (receipt->end == END_NOT_OBSERVED || receipt->end == END_SETUP_FAILED) {
        return VERDICT_UNKNOWN;
    }
    if (!receipt_exited_zero(receipt)) {
        return VERDICT_FAIL;
    }
    return receipt->source == SOURCE_REPORTED ? VERDICT_UNKNOWN : VERDICT_PASS;
}

static const char *find_breach(struct pool *pool, const struct run *run)
{
    LIST_EACH(artifact, &run->artifacts) {
        if (artifact->purged) {
            return pool_format(pool, "%s holds a declared secret, which should be rotated",
                               artifact->path);
        }
    }
    LIST_EACH(limit, &run->receipt.limits_hit) {
        if (!text_equal(*limit, "log")) {
            return pool_format(pool, "the job went over its %s limit", *limit);
        }
    }
    LIST_EACH(denial, &run->receipt.denials) {
        if (denial->forbidden) {
            return pool_format(pool, "the job tried the forbidden system call %s", denial->syscall);
        }
    }
    LIST_EACH(event, &run->receipt.network) {
        if (!event->allowed && !event->tolerated) {
            return pool_format(pool, "the job was refused a request to %s: %s", event->host,
                               event->reason);
        }
    }
    return run->receipt.reported_breach;
}

static enum verdict judge_policy(const struct run *run, const char *breach)
{
    /* Without the broker's whole log, the job may have made a request that its rules refuse. */
    bool has_gap = run->request.has_network && run->receipt.cleanup_failures.count > 0;
    bool was_watched = run->request.route == ROUTE_LOCAL_RUN && !has_gap &&
                       judge_execution(&run->receipt) != VERDICT_UNKNOWN;
    return breach ? VERDICT_FAIL : was_watched ? VERDICT_PASS : VERDICT_UNKNOWN;
}

/* A missing record is UNKNOWN, and so is one about other bytes. */
static enum verdict judge_verifiers(struct pool *pool, const struct run *run,
                                    const struct round *round, struct judgement *judgement)
{
    struct digest artifact_set = artifacts_digest(&run->artifacts);
    enum verdict verdict = round->verifiers.count > 0 ? VERDICT_PASS : VERDICT_UNKNOWN;
    LIST_EACH(check, &round->verifiers) {
        int family = names_find(family_names, *check);
        const struct verification *record =
            family >= 0 ? run_verifier(run, (enum family)family) : NULL;
        enum verdict own = record && digest_equal(&record->artifact_set, &artifact_set)
                               ? record->verdict
                               : VERDICT_UNKNOWN;
        verdict = verdict_worst(verdict, own);
        if (own != VERDICT_PASS) {
            LIST_ADD(pool, &judgement->unpassed, *check);
        }
    }
    LIST_EACH(artifact, &run->artifacts) {
        verdict = artifact->purged ? VERDICT_FAIL : verdict;
    }
    return standing_failure(run, CHECK_VERIFIER) ? VERDICT_FAIL : verdict;
}

/* What the newest round's required oracles said, indexed for look-up. */
struct answers {
    struct pool *pool;
    struct map passed;      /* "ENTRY DIGEST PATH" */
    struct map vouched_for; /* by path */
    enum verdict worst;
};

static const char *answer_key(struct pool *pool, const char *entry, const char *digest,
                              const char *path)
{
    return pool_format(pool, "%s %s %s", entry, digest, path);
}

static void index_answer(struct answers *answers, const struct verification *verification)
{
    answers->worst = verdict_worst(answers->worst, verification->verdict);
    if (verification->verdict != VERDICT_PASS) {
        return;
    }
    for (size_t i = 0; i < MIN(verification->paths.count, verification->digests.count); i++) {
        const char *key = answer_key(answers->pool, verification->entry,
                                     verification->digests.items[i], verification->paths.items[i]);
        map_put(answers->pool, &answers->passed, key, verification);
    }
    LIST_EACH(path, &verification->also_covers) {
        map_put(answers->pool, &answers->vouched_for, *path, verification);
    }
}

static bool has_passed(struct answers *answers, const struct expectation *expectation,
                       const struct artifacts *artifacts, const struct artifact *artifact)
{
    const struct artifact *file = artifacts_resolve(artifacts, artifact);
    bool passed = true;
    LIST_EACH(entry, &expectation->oracles) {
        passed = passed &&
                 (!file || map_get(&answers->passed, answer_key(answers->pool, *entry,
                                                                file->sha256.hex, artifact->path)));
    }
    return passed;
}

static struct map index_expectations(struct pool *pool, const struct round *round)
{
    struct map by_path = {0};
    LIST_EACH(expectation, &round->expectations) {
        LIST_EACH(path, &expectation->paths) {
            map_put(pool, &by_path, *path, expectation);
        }
        for (size_t i = 0; expectation->paths.count > 0 && i < expectation->carried.count; i++) {
            map_put(pool, &by_path, expectation->carried.items[i], expectation);
        }
    }
    return by_path;
}

/* The verdict on the artifacts that have oracles. The others are listed in the judgement. */
static enum verdict judge_oracles(struct pool *pool, const struct run *run,
                                  const struct round *round, struct judgement *judgement)
{
    AUTO_POOL scratch = {0};
    struct answers answers = {&scratch, .worst = VERDICT_PASS};
    LIST_EACH(verification, &run->verifications) {
        if (verification->kind == CHECK_ORACLE && verification->round == round->number &&
            !verification->advisory) {
            index_answer(&answers, verification);
        }
    }
    struct map expectations = index_expectations(&scratch, round);
    enum verdict verdict = standing_failure(run, CHECK_ORACLE) ? VERDICT_FAIL : answers.worst;
    LIST_EACH(artifact, &run->artifacts) {
        const struct expectation *expectation = map_get(&expectations, artifact->path);
        if (expectation && expectation->oracles.count > 0) {
            if (!has_passed(&answers, expectation, &run->artifacts, artifact)) {
                verdict = verdict_worst(verdict, VERDICT_UNKNOWN);
                LIST_ADD(pool, &judgement->unpassed,
                         pool_format(pool, "the oracles of %s", artifact->path));
            }
        } else if (expectation && expectation->is_exempt) {
            LIST_ADD(pool, &judgement->exempt, artifact->path);
        } else if (!map_get(&answers.vouched_for, artifact->path)) {
            LIST_ADD(pool, &judgement->without_oracle, artifact->path);
        }
    }
    bool is_complete = run->artifacts.count > 0 && judgement->without_oracle.count == 0;
    return verdict_worst(verdict, is_complete ? VERDICT_PASS : VERDICT_UNKNOWN);
}

static const struct transition *find_cancel(const struct run *run)
{
    LIST_EACH(transition, &run->history) {
        if (transition->state == STATE_CANCEL_REQUESTED) {
            return transition;
        }
    }
    return NULL;
}

bool run_ended_badly(const struct run *run)
{
    bool has_job = run->request.route == ROUTE_LOCAL_RUN || run->receipt.end != END_NOT_OBSERVED;
    return find_cancel(run) ||
           (has_job && (!receipt_exited_zero(&run->receipt) || run->intake.taken_at == 0));
}

static enum state state_of_bad_end(const struct run *run)
{
    static const enum state by_end[] = {
        [END_NOT_OBSERVED] = STATE_UNKNOWN, [END_EXITED] = STATE_UNKNOWN,
        [END_SIGNALLED] = STATE_KILLED,     [END_TIMED_OUT] = STATE_TIMED_OUT,
        [END_CANCELLED] = STATE_CANCELLED,  [END_LIMIT] = STATE_KILLED,
        [END_SETUP_FAILED] = STATE_BLOCKED,
    };
    if (find_cancel(run)) {
        return STATE_CANCELLED;
    }
    if (run->receipt.end == END_EXITED && run->receipt.exit_code != 0) {
        return run->artifacts.count > 0 ? STATE_PARTIAL : STATE_FAILED;
    }
    return by_end[run->receipt.end];
}

static const char *reason_for_bad_end(const struct run *run)
{
    if (find_cancel(run)) {
        return find_cancel(run)->reason;
    }
    if (receipt_exited_zero(&run->receipt)) {
        return "the job exited zero, but its supervisor stopped before the output was taken in";
    }
    return run->receipt.cause ? run->receipt.cause
                              : "its supervisor died while the job was running";
}

static const char *name_finding(struct pool *pool, const struct verification *verification,
                                enum verdict verdict)
{
    LIST_EACH(finding, &verification->findings) {
        if (finding->verdict == verdict) {
            return pool_format(pool, "%s%s%s", finding->rule, finding->path.count > 0 ? " in " : "",
                               finding_place(pool, finding));
        }
    }
    return NULL;
}

static bool is_open_question(const struct run *run, const struct verification *verification)
{
    return verification->round == run_round(run) && !verification->advisory &&
           verification->verdict == VERDICT_UNKNOWN;
}

static const char *reason_for_rejection(struct pool *pool, const struct run *run)
{
    const struct verification *failure = standing_failure(run, CHECK_VERIFIER);
    failure = failure ? failure : standing_failure(run, CHECK_ORACLE);
    const char *finding = failure ? name_finding(pool, failure, VERDICT_FAIL) : NULL;
    return finding && failure->round < run_round(run)
               ? pool_format(pool, "%s, first found in round %lld", finding,
                             (long long)failure->round)
               : finding;
}

/* For submitted files the verdict is always UNKNOWN, and holds nothing. */
static bool went_unwatched(const struct run *run, const struct judgement *judgement)
{
    return run->request.route == ROUTE_LOCAL_RUN && judgement->verdicts.policy == VERDICT_UNKNOWN;
}

static const char *reason_for_doubt(struct pool *pool, const struct run *run,
                                    const struct judgement *judgement)
{
    const char *finding = NULL;
    LIST_EACH(verification, &run->verifications) {
        finding = !finding && is_open_question(run, verification)
                      ? name_finding(pool, verification, VERDICT_UNKNOWN)
                      : finding;
    }
    size_t count = judgement->without_oracle.count;
    if (finding) {
        return finding;
    }
    if (went_unwatched(run, judgement)) {
        return "the record of the job's requests to the network is not whole";
    }
    if (run->artifacts.count == 0) {
        return "there are no artifacts";
    }
    if (count == 0 || judgement->verdicts.validity != VERDICT_PASS) {
        return "a required check never answered";
    }
    return pool_format(pool, "no oracle checks %s%s", judgement->without_oracle.items[0],
                       count > 1 ? pool_format(pool, " and %zu more", count - 1) : "");
}

/* Fills in the verdicts and the lists. Returns the verdict on the artifacts that have oracles. */
static enum verdict weigh(struct pool *pool, const struct run *run, struct judgement *out)
{
    static const struct round no_round;
    const struct round *round = run->rounds.count > 0 ? LIST_LAST(&run->rounds) : &no_round;
    *out = (struct judgement){.breach = find_breach(pool, run)};
    enum verdict oracles = judge_oracles(pool, run, round, out);
    out->verdicts = (struct verdicts){
        .execution = judge_execution(&run->receipt),
        .policy = judge_policy(run, out->breach),
        .validity = judge_verifiers(pool, run, round, out),
        .correctness =
            verdict_worst(oracles, out->exempt.count > 0 ? VERDICT_UNKNOWN : VERDICT_PASS),
    };
    return oracles;
}

/* Each thing that keeps the run from passing, named so that a later round can know it again. */
static struct texts doubts_of(struct pool *pool, const struct run *run)
{
    struct judgement judgement;
    weigh(pool, run, &judgement);
    struct texts doubts = judgement.unpassed;
    LIST_EACH(path, &judgement.without_oracle) {
        LIST_ADD(pool, &doubts, pool_format(pool, "no oracle for %s", *path));
    }
    LIST_EACH(verification, &run->verifications) {
        LIST_EACH(finding, &verification->findings) {
            if (is_open_question(run, verification) && finding->verdict == VERDICT_UNKNOWN) {
                /* Each signature is a doubt of its own. Other messages change with the day. */
                const char *which =
                    finding_is(finding, RULE_MALWARE_VANISHED) ? finding->message : "";
                LIST_ADD(pool, &doubts,
                         pool_format(pool, "%s: %s in %s %s", verification->check, finding->rule,
                                     finding_location(pool, finding), which));
            }
        }
    }
    return doubts;
}

static struct judgement ruling(struct judgement judgement, enum state state, const char *reason)
{
    judgement.state = state;
    judgement.reason = reason;
    return judgement;
}

bool run_is_final(const struct run *run)
{
    AUTO_POOL pool = {0};
    return run_ended_badly(run) || find_breach(&pool, run) || run_outcome(run, ACTION_REJECT) ||
           run_outcome(run, ACTION_ROLLBACK);
}

struct judgement decide(struct pool *pool, const struct run *run)
{
    struct judgement judgement;
    enum verdict oracles = weigh(pool, run, &judgement);
    const struct outcome *rollback = run_outcome(run, ACTION_ROLLBACK);
    const struct outcome *rejection = run_outcome(run, ACTION_REJECT);
    if (rollback) {
        return ruling(judgement, STATE_ROLLED_BACK,
                      pool_format(pool, "withdrawn by %s", rollback->actor));
    }
    if (run_ended_badly(run)) {
        return ruling(judgement, state_of_bad_end(run), reason_for_bad_end(run));
    }
    if (rejection) {
        return ruling(judgement, STATE_ARTIFACT_REJECTED,
                      pool_format(pool, "rejected by %s", rejection->actor));
    }
    if (judgement.breach || judgement.verdicts.validity == VERDICT_FAIL ||
        oracles == VERDICT_FAIL) {
        return ruling(judgement, STATE_ARTIFACT_REJECTED,
                      judgement.breach ? judgement.breach : reason_for_rejection(pool, run));
    }
    if (judgement.verdicts.validity != VERDICT_PASS || oracles != VERDICT_PASS ||
        went_unwatched(run, &judgement)) {
        return run_was_inspected(run) && doubts_are_accepted(run, doubts_of)
                   ? ruling(judgement, STATE_MANUAL,
                            pool_format(pool, "accepted by %s",
                                        run_outcome(run, ACTION_ACCEPT)->actor))
                   : ruling(judgement, STATE_SUCCEEDED_UNVERIFIED,
                            reason_for_doubt(pool, run, &judgement));
    }
    judgement.is_exempted = judgement.exempt.count > 0;
    return judgement.is_exempted
               ? ruling(judgement, STATE_MANUAL,
                        "the policy accepts its `oracles: none` outputs on the safety checks alone")
               : ruling(judgement, STATE_VERIFIED, NULL);
}

bool run_may_have_remote_effects(const struct run *run)
{
    bool has_started = false;
    LIST_EACH(transition, &run->history) {
        has_started |= transition->state == STATE_RUNNING;
    }
    if (!has_started || !run->request.has_network || run->receipt.end == END_SETUP_FAILED) {
        return false;
    }
    /* A tunnel may have carried anything, and without a whole log so may any request. */
    bool may_have = run->receipt.end == END_NOT_OBSERVED || run->receipt.cleanup_failures.count > 0;
    LIST_EACH(event, &run->receipt.network) {
        may_have |= event->was_sent && !text_is_one_of(event->method, "GET HEAD OPTIONS");
    }
    return may_have;
}
