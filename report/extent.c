#include "report/extent.h"

#include "base/data/map.h"
#include "base/text/text.h"

enum {
    MOST_NAMED = 3
};

struct shortfall {
    struct map seen;
    struct texts places;
};

struct extent {
    struct pool *pool;
    struct shortfall files; /* the artifacts that hold any of the places below */
    struct shortfall bytes_only;
    struct shortfall not_read;
    bool has_accounts;
    bool was_cut_short;
};

static void note(struct pool *pool, struct shortfall *shortfall, const char *place)
{
    if (!map_get(&shortfall->seen, place)) {
        map_put(pool, &shortfall->seen, place, shortfall);
        LIST_ADD(pool, &shortfall->places, place);
    }
}

static void take_finding(struct extent *extent, const struct finding *finding)
{
    bool is_unread = finding_has_trait(finding, TRAIT_LEAVES_UNREAD) ||
                     finding_has_trait(finding, TRAIT_NO_ANSWER);
    if (!is_unread && !finding_has_trait(finding, TRAIT_BYTES_ONLY)) {
        return;
    }
    if (finding->path.count == 0) {
        extent->was_cut_short = true;
        return;
    }
    note(extent->pool, &extent->files, finding->path.items[0]);
    note(extent->pool, is_unread ? &extent->not_read : &extent->bytes_only,
         finding_location(extent->pool, finding));
}

static const char *clause(struct pool *pool, const char *label, const struct texts *places)
{
    return places->count == 0
               ? ""
               : pool_format(pool, "; %s: %s", label, texts_join_some(pool, places, MOST_NAMED));
}

const char *extent_describe(struct pool *pool, const struct run *run)
{
    struct extent extent = {pool};
    for (enum family family = 0; family < (enum family)VERIFIER_COUNT; family++) {
        const struct verification *verification = run_verifier(run, family);
        for (size_t i = 0; verification && i < verification->findings.count; i++) {
            take_finding(&extent, &verification->findings.items[i]);
        }
        extent.has_accounts |= verification && pairs_get(&verification->evidence, "accounts");
    }
    size_t total = 0;
    LIST_EACH(artifact, &run->artifacts) {
        total += artifact_has_bytes(artifact);
    }
    if (!extent.has_accounts || total == 0) {
        return NULL;
    }
    size_t whole = total - MIN(total, extent.files.places.count);
    return pool_format(pool, "%s%s%s",
                       extent.was_cut_short ? "no file for certain, since the checks did not finish"
                                            : pool_format(pool, "%zu of %zu file%s in full", whole,
                                                          total, text_plural(total)),
                       clause(pool, "bytes only", &extent.bytes_only.places),
                       clause(pool, "not read", &extent.not_read.places));
}
