#include "quarantine/review/summary.h"

#include "base/data/map.h"
#include "base/text/text.h"
#include "runner/network/describe.h"

/* A worker's failure is a finding of every verifier. An advisory oracle's block nothing. */
static struct findings gather_findings(struct pool *pool, const struct run *run)
{
    static const enum verdict order[] = {VERDICT_FAIL, VERDICT_UNKNOWN, VERDICT_NOTE};
    struct findings all = {0};
    struct map seen = {0};
    network_events_find(pool, &run->receipt.network, &all);
    LIST_EACH(verification, &run->verifications) {
        for (size_t i = 0;
             verification->round == run_round(run) && i < verification->findings.count; i++) {
            struct finding finding = verification->findings.items[i];
            if (verification->advisory && verdict_blocks(finding.verdict)) {
                finding.message = pool_format(pool, "%s (advisory %s)", finding.message,
                                              verdict_names[finding.verdict]);
                finding.verdict = VERDICT_NOTE;
            }
            const char *key = pool_format(pool, "%d %s %s %s %s", finding.verdict, finding.rule,
                                          finding_place(pool, &finding), finding.message,
                                          finding.subject ? finding.subject : "");
            if (!map_get(&seen, key)) {
                map_put(pool, &seen, key, key);
                LIST_ADD(pool, &all, finding);
            }
        }
    }
    struct findings sorted = {0};
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        LIST_EACH(finding, &all) {
            if (finding->verdict == order[i]) {
                LIST_ADD(pool, &sorted, *finding);
            }
        }
    }
    return sorted;
}

static void add_unchecked_families(struct pool *pool, const struct run *run, struct texts *out)
{
    for (enum family family = 0; run->rounds.count > 0 && family < (enum family)VERIFIER_COUNT;
         family++) {
        const char *name = family_names[family];
        const struct verification *verification = run_verifier(run, family);
        if (run_round(run) == 1 && texts_have(&run->request.skipped, name)) {
            LIST_ADD(pool, out, pool_format(pool, "%s: skipped with --skip", name));
        } else if (!texts_have(&LIST_LAST(&run->rounds)->verifiers, name)) {
            if (family == FAMILY_YARA) {
                continue; /* a policy without rules has turned nothing off */
            }
            LIST_ADD(pool, out, pool_format(pool, "%s: turned off by the policy", name));
        } else if (!verification || (verification->verdict == VERDICT_UNKNOWN &&
                                     text_starts_with(verification->covered, "nothing"))) {
            LIST_ADD(pool, out, pool_format(pool, "%s: nothing was checked", name));
        }
        for (size_t i = 0; verification && i < verification->not_covered.count; i++) {
            texts_add_once(pool, out, verification->not_covered.items[i]);
        }
    }
}

static void add_left_by_oracles(struct pool *pool, const struct run *run, struct texts *out)
{
    enum {
        MOST_LINES = 100
    };
    LIST_EACH(verification, &run->verifications) {
        bool is_current =
            verification->kind == CHECK_ORACLE && verification->round == run_round(run);
        if (is_current && verification->not_covered.count > 0 && out->count < MOST_LINES) {
            texts_add_once(pool, out, verification->not_covered.items[0]);
        }
    }
}

static void add_unjudged(struct pool *pool, const struct texts *paths, const char *why,
                         struct texts *out)
{
    enum {
        MOST_NAMED = 5
    };
    if (paths->count > 0) {
        LIST_ADD(pool, out,
                 pool_format(pool, "correctness of %s: %s",
                             texts_join_some(pool, paths, MOST_NAMED), why));
    }
}

static void add_unobserved(struct pool *pool, const struct run *run, struct texts *out)
{
    if (run->request.route != ROUTE_LOCAL_RUN) {
        LIST_ADD(
            pool, out,
            run->receipt.source == SOURCE_REPORTED
                ? "execution: it is as another sandbox reported it, and was not observed"
                : "execution: the files were submitted, so how they were made was not observed");
    } else if (run->receipt.started_at != 0 && !digest_is_set(&run->request.image)) {
        LIST_ADD(pool, out,
                 "runtime: the host's own is not pinned; only the program's digest is recorded");
    }
    LIST_EACH(failure, &run->receipt.cleanup_failures) {
        LIST_ADD(pool, out, pool_format(pool, "clean-up: %s", *failure));
    }
    if (run_may_have_remote_effects(run)) {
        LIST_ADD(pool, out,
                 "remote effects: the job may have written to a remote system, and what it did "
                 "there was not verified");
    }
    LIST_EACH(parent, &run->request.parents) {
        if (!state_is_releasable((enum state)MAX(0, names_find(state_names, parent->state)))) {
            LIST_ADD(pool, out,
                     pool_format(pool, "the input %s: it is of run %s, which was %s", parent->name,
                                 parent->run_id, parent->state));
        }
    }
    LIST_EACH(event, &run->receipt.network) {
        if (event->was_sent && text_equal(event->method, "CONNECT")) {
            texts_add_once(pool, out,
                           "network: what passed through tunnels; only their hosts, ports and "
                           "sizes are known");
        }
    }
}

/* What a run leaves out is not released. What a scan leaves out is still there, to be published. */
static void add_unscanned(struct pool *pool, const struct run *run, struct texts *out)
{
    size_t ignored = (size_t)run->intake.ignored;
    if (ignored > 0) {
        LIST_ADD(pool, out,
                 pool_format(pool, "ignore: %zu file%s that nothing read", ignored,
                             text_plural(ignored)));
    }
}

/* A decision to ship does not outlast a later round that holds the run. */
static const char *standing_decision(const struct run *run)
{
    bool is_past_deferral = run->outcomes.count > 0 && LIST_LAST(&run->outcomes)->round == 0 &&
                            run_state(run) != STATE_AWAITING_APPROVAL;
    if (run->outcomes.count == 0 || is_past_deferral) {
        return "unknown";
    }
    if (state_is_releasable(run_state(run))) {
        return decision_names[run_release_decision(run)];
    }
    enum decision newest = LIST_LAST(&run->outcomes)->decision;
    return newest == DECISION_SHIP || newest == DECISION_PILOT ? "unknown" : decision_names[newest];
}

struct summary summarise(struct pool *pool, const struct run *run)
{
    struct summary summary = {
        .judgement = decide(pool, run),
        .findings = gather_findings(pool, run),
        .decision = standing_decision(run),
    };
    add_unchecked_families(pool, run, &summary.not_covered);
    if (run->history.count > 0) {
        add_left_by_oracles(pool, run, &summary.not_covered);
        add_unjudged(pool, &summary.judgement.without_oracle, "the policy names no oracle",
                     &summary.not_covered);
        add_unjudged(pool, &summary.judgement.exempt, "the policy says `oracles: none`",
                     &summary.not_covered);
        add_unobserved(pool, run, &summary.not_covered);
        summary.recovery = recovery_for(pool, run);
    } else {
        add_unscanned(pool, run, &summary.not_covered);
    }
    return summary;
}
