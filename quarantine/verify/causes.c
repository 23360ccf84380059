#include "quarantine/verify/causes.h"

#include "base/text/text.h"

enum {
    MOST_CAUSES = 20 /* an oracle can make up rules without end */
};

struct tally {
    struct pool *pool;
    struct causes causes;
    const struct verification *counted_in[MOST_CAUSES];
};

/* A worker's failure is a finding of every verifier, and counts in the first alone. */
static void count_finding(struct tally *tally, const struct verification *verification,
                          const struct finding *finding)
{
    size_t at = 0;
    while (at < tally->causes.count && !text_equal(tally->causes.items[at].rule, finding->rule)) {
        at++;
    }
    if (at == MOST_CAUSES) {
        return;
    }
    if (at == tally->causes.count) {
        const char *place = finding->path.count > 0 ? finding_place(tally->pool, finding) : NULL;
        LIST_ADD(tally->pool, &tally->causes, (struct cause){finding->rule, place});
        tally->counted_in[at] = verification;
    }
    tally->causes.items[at].count +=
        verification->kind == CHECK_ORACLE || verification == tally->counted_in[at];
}

struct causes causes_of(struct pool *pool, const struct run *run, const struct judgement *judgement)
{
    struct tally tally = {pool};
    bool is_held = judgement->state == STATE_SUCCEEDED_UNVERIFIED;
    if (!is_held && judgement->state != STATE_ARTIFACT_REJECTED) {
        return tally.causes;
    }
    LIST_EACH(verification, &run->verifications) {
        LIST_EACH(finding, &verification->findings) {
            if (verification->round == run_round(run) && !verification->advisory &&
                verdict_blocks(finding->verdict)) {
                count_finding(&tally, verification, finding);
            }
        }
    }
    const struct texts *unchecked = &judgement->without_oracle;
    if (is_held && unchecked->count > 0) {
        LIST_ADD(pool, &tally.causes,
                 (struct cause){NULL, unchecked->items[0], (int64_t)unchecked->count});
    }
    return tally.causes;
}

void run_enter_judgement(struct pool *pool, struct run *run, const struct judgement *judgement)
{
    struct causes causes = causes_of(pool, run, judgement);
    run_add_transition(pool, run, judgement->state, judgement->reason);
    LIST_LAST(&run->history)->causes = causes;
}
