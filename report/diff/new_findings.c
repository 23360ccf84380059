/* The findings that a run has and the one before it had not. */
#include "report/diff/comparison.h"

#include "base/data/map.h"
#include "verifiers/compare/pairing.h"

static struct findings newest_findings(struct pool *pool, const struct run *run)
{
    struct findings findings = {0};
    LIST_EACH(verification, &run->verifications) {
        if (verification->round == run_round(run)) {
            findings_add_all(pool, &findings, &verification->findings);
        }
    }
    return findings;
}

/* A finding stays the same when its line moves, or a version or a count in its words changes. */
static const char *key_of(struct pool *pool, const struct finding *finding)
{
    struct texts parts = {0};
    LIST_ADD(pool, &parts, finding->rule);
    LIST_ADD(pool, &parts, verdict_names[finding->verdict]);
    LIST_ADD(pool, &parts, finding->subject ? finding->subject : "");
    LIST_ADD(pool, &parts, name_without_versions(pool, finding->message));
    LIST_EACH(name, &finding->path) {
        LIST_ADD(pool, &parts, name_without_versions(pool, *name));
    }
    return texts_join(pool, &parts, "\n");
}

/* How often the old run had it, less the times that this was matched since. */
static int64_t *count_of(struct pool *pool, struct map *counts, const struct finding *finding)
{
    const char *key = key_of(pool, finding);
    if (!map_get(counts, key)) {
        map_put(pool, counts, key, POOL_NEW(pool, int64_t));
    }
    return map_get(counts, key);
}

static struct highlight highlight_of(struct pool *pool, const struct finding *finding)
{
    return (struct highlight){
        HIGHLIGHT_FINDING,
        finding->path.count > 0 ? finding_location(pool, finding) : NULL,
        pool_format(pool, "%s %s: %s", verdict_names[finding->verdict], finding->rule,
                    finding->message),
        finding->line,
    };
}

void highlight_new_findings(struct pool *pool, const struct run *before, const struct run *after,
                            struct highlights *out)
{
    static const enum verdict worst_first[] = {VERDICT_FAIL, VERDICT_UNKNOWN, VERDICT_NOTE};
    AUTO_POOL scratch = {0};
    struct map counts = {0};
    struct findings old = newest_findings(&scratch, before);
    struct findings new = newest_findings(&scratch, after);
    LIST_EACH(finding, &old) {
        ++*count_of(&scratch, &counts, finding);
    }
    for (size_t i = 0; i < COUNT_OF(worst_first); i++) {
        LIST_EACH(finding, &new) {
            if (finding->verdict == worst_first[i] && --*count_of(&scratch, &counts, finding) < 0) {
                LIST_ADD(pool, out, highlight_of(pool, finding));
            }
        }
    }
}
