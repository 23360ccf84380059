#include "quarantine/verify/standing.h"

#include "base/data/map.h"
#include "base/text/text.h"

#include <stdlib.h>

/* A verifier judges all the artifacts at once, and an oracle one path at a time. */
static size_t subject_count(const struct verification *verification)
{
    return verification->kind == CHECK_ORACLE ? verification->paths.count : 1;
}

static const char *key_of(struct pool *pool, const struct verification *verification, int64_t round,
                          size_t subject)
{
    return pool_format(pool, "%lld %s %s", (long long)round, verification->check,
                       verification->kind == CHECK_ORACLE ? verification->paths.items[subject]
                                                          : "");
}

/* One oracle may be used twice on a file, and has passed it only if both uses did. */
struct uses {
    const struct verification *worst;
    size_t count;
};

static struct map uses_by_key(struct pool *pool, const struct run *run, enum check_kind kind)
{
    struct map all = {0};
    LIST_EACH(verification, &run->verifications) {
        for (size_t i = 0; verification->kind == kind && !verification->advisory &&
                           i < subject_count(verification);
             i++) {
            const char *key = key_of(pool, verification, verification->round, i);
            const struct uses *known = map_get(&all, key);
            struct uses *uses = POOL_NEW(pool, struct uses);
            uses->worst =
                known && known->worst->verdict != VERDICT_PASS ? known->worst : verification;
            uses->count = known ? known->count + 1 : 1;
            map_put(pool, &all, key, uses);
        }
    }
    return all;
}

static bool waives_all_of(struct pool *pool, const struct verification *later,
                          const struct verification *failure)
{
    struct map waived = {0};
    LIST_EACH(finding, &later->findings) {
        if (finding->waiver) {
            map_put(pool, &waived,
                    pool_format(pool, "%s %s", finding->rule, finding_location(pool, finding)),
                    finding);
        }
    }
    bool is_covered = waived.count > 0;
    LIST_EACH(finding, &failure->findings) {
        is_covered = is_covered && (finding->verdict != VERDICT_FAIL ||
                                    map_get(&waived, pool_format(pool, "%s %s", finding->rule,
                                                                 finding_location(pool, finding))));
    }
    return is_covered;
}

static bool agree_on(const struct verification *left, const struct verification *right,
                     const char *evidence)
{
    return text_equal(pairs_get(&left->evidence, evidence), pairs_get(&right->evidence, evidence));
}

static int64_t daily_version(const struct verification *verification)
{
    const char *text = pairs_get(&verification->evidence, "daily_version");
    return text ? strtoll(text, NULL, 10) : 0;
}

/* ClamAV withdraws a false alarm with an update. Anything else may be a file half written. */
static bool is_official_update(const struct verification *later, const struct verification *failure)
{
    return text_equal(pairs_get(&later->evidence, "signatures_official"), "yes") &&
           daily_version(later) > daily_version(failure) &&
           agree_on(later, failure, "signatures") &&
           agree_on(later, failure, "local_signatures_sha256");
}

static bool passes_again(const struct verification *later, const struct verification *failure)
{
    bool is_match =
        failure->kind == CHECK_VERIFIER && text_equal(failure->check, family_names[FAMILY_MALWARE]);
    /* Rounds that did not record which databases they had went by the folder alone. */
    bool goes_by_folder = !pairs_get(&later->evidence, "signatures_official");
    return later->verdict == VERDICT_PASS &&
           (!is_match || (goes_by_folder ? agree_on(later, failure, "signatures")
                                         : is_official_update(later, failure)));
}

/* Only the newest round can do that, or the next could drop the doubt with the check. */
static bool turns_it_into_a_doubt(const struct run *run, const struct verification *later,
                                  const struct verification *failure)
{
    bool has_doubt = false;
    LIST_EACH(finding, &later->findings) {
        has_doubt |= finding_is(finding, RULE_MALWARE_VANISHED);
    }
    return has_doubt && later->round == run_round(run) && agree_on(later, failure, "signatures");
}

static bool is_lifted(struct pool *pool, const struct run *run, const struct map *uses,
                      const struct verification *failure)
{
    bool all_are = failure->round < run_round(run);
    for (size_t i = 0; all_are && i < subject_count(failure); i++) {
        const struct uses *then = map_get(uses, key_of(pool, failure, failure->round, i));
        all_are = false;
        for (int64_t round = failure->round + 1; !all_are && round <= run_round(run); round++) {
            const struct uses *later = map_get(uses, key_of(pool, failure, round, i));
            all_are = later && later->count >= then->count &&
                      (passes_again(later->worst, failure) ||
                       waives_all_of(pool, later->worst, failure) ||
                       turns_it_into_a_doubt(run, later->worst, failure));
        }
    }
    return all_are;
}

const struct verification *standing_failure(const struct run *run, enum check_kind kind)
{
    AUTO_POOL pool = {0};
    struct map uses = run_round(run) > 1 ? uses_by_key(&pool, run, kind) : (struct map){0};
    LIST_EACH(verification, &run->verifications) {
        if (verification->kind == kind && verification->verdict == VERDICT_FAIL &&
            !verification->advisory && !is_lifted(&pool, run, &uses, verification)) {
            return verification;
        }
    }
    return NULL;
}

static void add_matches(struct pool *pool, const struct verification *failure, struct map *seen,
                        struct findings *out)
{
    LIST_EACH(finding, &failure->findings) {
        const char *key =
            pool_format(pool, "%s %s", finding_location(pool, finding), finding->message);
        if (finding->verdict == VERDICT_FAIL && finding->path.count > 0 && !map_get(seen, key)) {
            map_put(pool, seen, key, finding);
            LIST_ADD(pool, out, *finding);
        }
    }
}

struct findings standing_vanished_matches(struct pool *pool, const struct run *run,
                                          const struct verification *clean)
{
    struct map uses = uses_by_key(pool, run, CHECK_VERIFIER);
    struct map seen = {0};
    struct findings matches = {0};
    LIST_EACH(failure, &run->verifications) {
        /* Another folder may never have had the signature, so there the FAIL just stands. */
        if (failure->kind == CHECK_VERIFIER && failure->verdict == VERDICT_FAIL &&
            text_equal(failure->check, clean->check) && agree_on(clean, failure, "signatures") &&
            !is_lifted(pool, run, &uses, failure) && !passes_again(clean, failure) &&
            !waives_all_of(pool, clean, failure)) {
            add_matches(pool, failure, &seen, &matches);
        }
    }
    return matches;
}

/* The run as it was when that round had ended. Rounds and verifications only ever grow. */
static struct run as_of_round(const struct run *run, int64_t round)
{
    struct run then = *run;
    then.rounds.count = MIN(then.rounds.count, (size_t)MAX(round, 0));
    while (then.verifications.count > 0 && LIST_LAST(&then.verifications)->round > round) {
        then.verifications.count--;
    }
    return then;
}

bool doubts_are_accepted(const struct run *run,
                         struct texts (*doubts_of)(struct pool *, const struct run *))
{
    AUTO_POOL pool = {0};
    struct map seen = {0};
    bool is_accepted = false;
    LIST_EACH(outcome, &run->outcomes) {
        if (outcome->action == ACTION_ACCEPT) {
            struct run then = as_of_round(run, outcome->round);
            struct texts doubts = doubts_of(&pool, &then);
            LIST_EACH(doubt, &doubts) {
                map_put(&pool, &seen, *doubt, outcome);
            }
            is_accepted = true;
        }
    }
    struct texts doubts = is_accepted ? doubts_of(&pool, run) : (struct texts){0};
    LIST_EACH(doubt, &doubts) {
        is_accepted = is_accepted && map_get(&seen, *doubt);
    }
    return is_accepted;
}
