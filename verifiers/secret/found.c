#include "verifiers/secret/found.h"

/* A sample keeps few findings of a rule, and notes must leave room for one that blocks. */
enum {
    MAX_NOTES = 10
};

static size_t count_of_rule(const struct sample *sample, enum rule_id rule)
{
    size_t count = 0;
    LIST_EACH(finding, &sample->findings) {
        count += finding_is(finding, rule);
    }
    return count;
}

void secret_report(struct sample *sample, const struct secret *secret, int64_t line)
{
    if (secret->has_passphrase && count_of_rule(sample, secret->rule) >= MAX_NOTES) {
        return;
    }
    struct finding *finding = sample_report(
        sample, secret->rule, line, "this holds %s%s (fingerprint %.8s)", secret->kind,
        secret->has_passphrase ? " under a passphrase" : "", secret->digest.hex);
    if (finding) {
        finding->subject = pool_text(sample->pool, secret->digest.hex);
        finding->verdict = secret->has_passphrase ? VERDICT_NOTE : finding->verdict;
    }
}
