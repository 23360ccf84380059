#include "quarantine/verify/accounts.h"

#include "base/text/text.h"

enum {
    MOST_GAPS_NAMED = 20
};

struct derivation {
    struct pool *pool;
    const struct check_results *check_results;
    enum family family;
    struct verification *verification;
    enum account *gaps; /* for each artifact, the worst that a finding tells of */
    size_t disclosed;
    bool is_silence_explained; /* a finding says why accounts are missing */
};

/* What was not unpacked or decoded is hidden from the other checks too. */
static bool gap_affects(const struct rule *rule, enum family family)
{
    bool needs_no_decoding = family == FAMILY_PATH || family == FAMILY_LINK ||
                             family == FAMILY_ENTRY || family == FAMILY_TYPE;
    return rule_family(rule) == family ||
           (rule_family(rule) == FAMILY_ARCHIVE &&
            (!needs_no_decoding || account_left_by(rule) == ACCOUNT_NOT_READ));
}

static void disclose(struct derivation *self, const struct rule *rule, const struct finding *gap)
{
    if (self->disclosed++ >= MOST_GAPS_NAMED) {
        return;
    }
    const char *place = finding_location(self->pool, gap);
    texts_add_once(
        self->pool, &self->verification->not_covered,
        account_left_by(rule) == ACCOUNT_BYTES_ONLY
            ? pool_format(self->pool, "what %s decodes to: only its bytes were checked", place)
            : pool_format(self->pool, "the content of %s, which could not be read (%s is %s)",
                          place, rule->name, gap->waiver ? "waived" : "a NOTE here"));
}

static void hold(struct derivation *self, const struct rule *rule, const struct finding *gap)
{
    struct verification *verification = self->verification;
    if (rule_family(rule) == self->family) {
        return; /* the finding itself does */
    }
    if (self->check_results->skips_archive) {
        findings_add(self->pool, &verification->findings, RULE_CHECK_INCOMPLETE, NULL, gap->message)
            ->path = gap->path;
    }
    if (verification->verdict == VERDICT_PASS) {
        verification->verdict = VERDICT_UNKNOWN;
        verification->covered =
            pool_format(self->pool, "%s, but not all of %s", verification->covered,
                        finding_location(self->pool, gap));
    }
}

static void take_gap(struct derivation *self, const struct rule *rule, const struct finding *gap)
{
    const struct artifacts *artifacts = self->check_results->artifacts;
    const struct artifact *artifact =
        gap->path.count > 0 ? artifacts_find(artifacts, gap->path.items[0]) : NULL;
    if (artifact) {
        enum account *worst = &self->gaps[artifact - artifacts->items];
        *worst = MIN(*worst, account_left_by(rule));
    }
    if (verdict_blocks(gap->verdict)) {
        hold(self, rule, gap);
    } else {
        disclose(self, rule, gap);
    }
}

static void take_finding(struct derivation *self, const struct finding *finding)
{
    const struct rule *rule = rule_find(finding->rule);
    enum family owner = rule ? rule_family(rule) : FAMILY_CHECK;
    /* The contract needs no worker and no content, so their troubles are not its own. */
    if (self->family == FAMILY_CONTRACT && owner != FAMILY_CONTRACT) {
        return;
    }
    if (owner == self->family || owner == FAMILY_CHECK) {
        LIST_ADD(self->pool, &self->verification->findings, *finding);
        self->verification->verdict = verdict_worst(self->verification->verdict, finding->verdict);
        self->is_silence_explained |= finding_has_trait(finding, TRAIT_NO_ANSWER) ||
                                      finding_is(finding, RULE_MALWARE_NO_SIGNATURES);
    }
    if (rule && account_left_by(rule) < ACCOUNT_READ && gap_affects(rule, self->family)) {
        take_gap(self, rule, finding);
    }
}

/* A gap that no finding names is as good as no account: nobody could be told of it. */
static enum account account_at(const struct derivation *self, size_t index)
{
    const struct inspection *inspection = self->check_results->inspection;
    if (self->family == FAMILY_CONTRACT) {
        return ACCOUNT_READ; /* it goes by the names and sizes, which are all here */
    }
    bool has_bytes = artifact_has_bytes(&self->check_results->artifacts->items[index]);
    enum account given = accounts_find(
        has_bytes ? inspection->files[index].accounts : inspection->tree.accounts, self->family);
    enum account gap = self->gaps[index];
    return given < MIN(gap, ACCOUNT_READ) ? ACCOUNT_NONE : MIN(given, gap);
}

static void record_counts(struct derivation *self, const size_t counts[ACCOUNT_COUNT])
{
    static const char *const words[ACCOUNT_COUNT] = {"none", "not read", "bytes only", "read",
                                                     "does not apply"};
    struct texts parts = {0};
    for (size_t account = ACCOUNT_COUNT; account-- > 0;) {
        if (counts[account] > 0) {
            LIST_ADD(self->pool, &parts,
                     pool_format(self->pool, "%s: %zu", words[account], counts[account]));
        }
    }
    if (parts.count > 0 && self->family != FAMILY_CONTRACT) {
        pairs_set(self->pool, &self->verification->evidence, "accounts",
                  texts_join(self->pool, &parts, ", "));
    }
}

static void take_accounts(struct derivation *self)
{
    const struct artifacts *artifacts = self->check_results->artifacts;
    size_t counts[ACCOUNT_COUNT] = {0};
    for (size_t i = 0; i < artifacts->count; i++) {
        enum account account = account_at(self, i);
        if (counts[account]++ < MOST_GAPS_NAMED && account == ACCOUNT_NONE &&
            !self->is_silence_explained) {
            findings_add(self->pool, &self->verification->findings, RULE_CHECK_NO_ACCOUNT,
                         artifacts->items[i].path,
                         pool_format(self->pool, "the %s check did not say that it had read this",
                                     family_names[self->family]));
        }
    }
    if (counts[ACCOUNT_NONE] > 0) {
        self->verification->verdict = verdict_worst(self->verification->verdict, VERDICT_UNKNOWN);
    }
    record_counts(self, counts);
}

void accounts_derive_verdict(struct pool *pool, const struct check_results *check_results,
                             enum family family, struct verification *verification)
{
    size_t count = check_results->artifacts->count;
    struct derivation self = {pool, check_results, family, verification,
                              pool_array(pool, count, sizeof(*self.gaps))};
    for (size_t i = 0; i < count; i++) {
        self.gaps[i] = ACCOUNT_DOES_NOT_APPLY;
    }
    /* Each finding and each account can only make it worse. */
    verification->verdict = VERDICT_PASS;
    LIST_EACH(finding, check_results->findings) {
        take_finding(&self, finding);
    }
    take_accounts(&self);
    if (self.disclosed > MOST_GAPS_NAMED) {
        LIST_ADD(pool, &verification->not_covered,
                 "more files that were not read in full: see the findings");
    }
}
