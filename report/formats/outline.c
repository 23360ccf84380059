#include "report/formats/outline.h"

#include "base/data/map.h"
#include "base/os/clock.h"
#include "base/text/text.h"

#include <inttypes.h>

const char *outline_artifacts(struct pool *pool, const struct run *run)
{
    int64_t bytes = 0;
    LIST_EACH(artifact, &run->artifacts) {
        bytes += artifact->size;
    }
    int64_t ignored = run->intake.ignored;
    return pool_format(pool, "%zu artifact%s, %s%s", run->artifacts.count,
                       text_plural(run->artifacts.count), size_format(bytes).text,
                       ignored > 0 ? pool_format(pool, " (%" PRId64 " ignored)", ignored) : "");
}

const char *outline_artifact_type(struct pool *pool, const struct run *run,
                                  const struct artifact *artifact)
{
    return artifact->target                    ? pool_format(pool, "link to %s", artifact->target)
           : artifact->purged                  ? "purged"
           : artifact->kind == ARTIFACT_FOLDER ? "empty folder"
                                               : run_media_type(run, artifact);
}

static void judge_scan(struct pool *pool, const struct run *run, struct outline *outline)
{
    static const char *const headlines[] = {
        [VERDICT_PASS] = "Nothing harmful was found",
        [VERDICT_FAIL] = "A safety check failed",
        [VERDICT_UNKNOWN] = "Not everything could be checked",
    };
    outline->verdict = outline->summary.judgement.verdicts.validity;
    outline->state = verdict_names[outline->verdict];
    bool is_idle = outline->verdict == VERDICT_PASS && run->artifacts.count == 0;
    outline->headline = is_idle ? "There were no files to check" : headlines[outline->verdict];
    outline->reason = pool_format(pool, "%s; no oracle was asked whether the content is right",
                                  outline_artifacts(pool, run));
}

static void judge_run(const struct run *run, struct outline *outline)
{
    enum state state = run_state(run);
    outline->state = state_names[state];
    outline->reason = LIST_LAST(&run->history)->reason;
    bool was_released = run_outcome(run, ACTION_RELEASE) != NULL;
    if (state_is_releasable(state) && !was_released && run->expiry.time != 0) {
        outline->headline = "Can no longer be released";
        outline->reason = "its bytes have expired";
    } else if (state_is_releasable(state) && !was_released && run_is_stale(run)) {
        outline->headline = "Must be verified again";
        outline->reason = "its checks are too old for a release";
    } else if (state_is_releasable(state)) {
        outline->verdict = VERDICT_PASS;
        outline->headline = was_released ? "Released" : "May be released";
        if (run_release_decision(run) == DECISION_PILOT) {
            outline->headline = was_released ? "Released as a pilot" : "May be released as a pilot";
        }
    } else if (state == STATE_SUCCEEDED_UNVERIFIED) {
        outline->headline = "Held for review";
    } else if (state_is_active(state)) {
        outline->headline = "Not finished";
    } else if (state_is_waiting(state) || state == STATE_BLOCKED) {
        outline->headline = "Not started";
    } else {
        outline->verdict = VERDICT_FAIL;
        outline->headline = "Cannot be released";
    }
}

static const char *describe_execution(struct pool *pool, const struct run *run)
{
    const struct receipt *receipt = &run->receipt;
    const struct usage *usage = &receipt->usage;
    if (receipt->source != SOURCE_OBSERVED || usage->cpu_ms == NOT_OBSERVED) {
        return receipt->cause ? receipt->cause : "not observed";
    }
    return pool_format(pool, "%s after %s (CPU %s, memory %s)", receipt->cause,
                       duration_format(usage->wall_ms).text, duration_format(usage->cpu_ms).text,
                       size_format(usage->peak_memory_bytes).text);
}

static const char *describe_conduct(struct pool *pool, const struct run *run,
                                    const struct judgement *judgement)
{
    struct texts weaker = {0};
    LIST_EACH(control, &run->receipt.controls) {
        if (text_equal(control->value, "weaker")) {
            LIST_ADD(pool, &weaker, control->key);
        }
    }
    if (judgement->verdicts.policy != VERDICT_PASS) {
        return judgement->breach ? judgement->breach : "not observed";
    }
    return weaker.count > 0
               ? pool_format(pool, "weaker without a cgroup: %s", texts_join(pool, &weaker, ", "))
               : "the job kept to its limits and rules";
}

static const char *describe_oracles(struct pool *pool, const struct outline *outline)
{
    size_t unjudged = outline->summary.judgement.without_oracle.count;
    struct texts names = {0};
    LIST_EACH(check, &outline->checks) {
        if (check->verification->kind == CHECK_ORACLE) {
            texts_add_once(pool, &names, check->name);
        }
    }
    if (names.count == 0) {
        return "no oracle was asked";
    }
    const char *asked = pool_format(pool, "asked: %s", texts_join(pool, &names, ", "));
    return unjudged == 0 ? asked
                         : pool_format(pool, "%s; the policy names none for %zu artifact%s", asked,
                                       unjudged, text_plural(unjudged));
}

static void add_verdicts(struct pool *pool, const struct run *run, struct outline *outline)
{
    const struct judgement *judgement = &outline->summary.judgement;
    const struct verdicts *verdicts = &judgement->verdicts;
    bool is_held = outline->verdict != VERDICT_PASS;
    /* Of submitted files, nobody expects to know how they were made. */
    bool has_job = run->request.route != ROUTE_INSPECT && run->request.route != ROUTE_CLIENT_OWNED;
    const struct answer_row rows[] = {
        {"execution", describe_execution(pool, run), verdicts->execution,
         is_held && (has_job || verdicts->execution == VERDICT_FAIL)},
        {"policy", describe_conduct(pool, run, judgement), verdicts->policy,
         is_held && (has_job || verdicts->policy == VERDICT_FAIL)},
        {"validity", outline_artifacts(pool, run), verdicts->validity, is_held},
        {"correctness", describe_oracles(pool, outline), verdicts->correctness, is_held},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        LIST_ADD(pool, &outline->verdicts, rows[i]);
    }
}

static void add_checks(struct pool *pool, const struct run *run, struct outline *outline)
{
    static const enum verdict order[] = {VERDICT_FAIL, VERDICT_UNKNOWN, VERDICT_PASS};
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        LIST_EACH(check, &run->verifications) {
            if (check->round != run_round(run) || check->verdict != order[i]) {
                continue;
            }
            const char *reused = pairs_get(&check->evidence, "reused");
            const char *detail = check->advisory
                                     ? pool_format(pool, "%s (advisory)", check->covered)
                                 : reused && check->kind == CHECK_VERIFIER
                                     ? pool_format(pool, "%s (%s reused)", check->covered, reused)
                                     : check->covered;
            LIST_ADD(pool, &outline->checks,
                     (struct answer_row){check->check, detail, check->verdict,
                                         outline->verdict != VERDICT_PASS && !check->advisory,
                                         check});
        }
    }
}

static void add_groups(struct pool *pool, struct outline *outline)
{
    struct map positions = {0};
    LIST_EACH(finding, &outline->summary.findings) {
        const char *key =
            pool_format(pool, "%d %d %s", finding->verdict, !finding->waiver, finding->rule);
        size_t *position = map_get(&positions, key);
        if (!position) {
            position = POOL_NEW(pool, size_t);
            *position = outline->groups.count;
            map_put(pool, &positions, key, position);
            LIST_ADD(
                pool, &outline->groups,
                (struct finding_group){finding->rule, finding->verdict, finding->waiver != NULL,
                                       verdict_blocks(finding->verdict) ? finding->remedy : NULL});
        }
        LIST_ADD(pool, &outline->groups.items[*position].findings, *finding);
    }
}

static const char *describe_signatures(struct pool *pool, const struct run *run)
{
    const struct verification *malware = run_verifier(run, FAMILY_MALWARE);
    const char *count = malware ? pairs_get(&malware->evidence, "signature_count") : NULL;
    const char *built_at = malware ? pairs_get(&malware->evidence, "signatures_built_at") : NULL;
    return count ? pool_format(pool, "%s, %s%s", count, built_at ? "built " : "undated",
                               built_at ? built_at : "")
                 : NULL;
}

static const char *describe_outcome(struct pool *pool, const struct run *run)
{
    if (run->outcomes.count == 0) {
        return NULL;
    }
    const struct outcome *newest = LIST_LAST(&run->outcomes);
    return pool_format(pool, "%s, by %s: %s", decision_names[newest->decision], newest->actor,
                       outcome_describe(pool, newest));
}

static void add_facts(struct pool *pool, const struct run *run, struct outline *outline)
{
    const struct request *request = &run->request;
    const struct pair facts[] = {
        {"attempt", outline->is_scan ? NULL : request->attempt_id},
        {"created",
         outline->is_scan ? NULL : pool_text(pool, time_format(request->created_at).text)},
        {"actor", request->actor},
        {"project", request->project},
        {"purpose", request->purpose},
        {"model", request->model},
        {"command", texts_join(pool, &request->command, " ")},
        {"approver", run->approval.approver},
        {"last outcome", describe_outcome(pool, run)},
        {"repository", request->origin.repository},
        {"commit", request->origin.commit},
        {"pipeline", request->origin.pipeline},
        {"origin verified by", request->origin.verified_by},
        {"policy", run_policy(run)->name},
        {"policy digest", run_policy(run)->sha256.hex},
        {"malware signatures", describe_signatures(pool, run)},
        {"holdgate", HOLDGATE_VERSION},
    };
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        if (facts[i].value && facts[i].value[0]) {
            LIST_ADD(pool, &outline->facts, facts[i]);
        }
    }
}

struct outline outline_of(struct pool *pool, const struct run *run)
{
    struct outline outline = {summarise(pool, run), .is_scan = run->history.count == 0};
    if (outline.is_scan) {
        judge_scan(pool, run, &outline);
    } else {
        judge_run(run, &outline);
    }
    add_checks(pool, run, &outline);
    if (!outline.is_scan) {
        add_verdicts(pool, run, &outline);
    }
    add_groups(pool, &outline);
    add_facts(pool, run, &outline);
    return outline;
}
