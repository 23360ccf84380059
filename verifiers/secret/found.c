#include "verifiers/secret/found.h"

#include "base/text/text.h"
#include "verifiers/secret/published.h"

/* Of each rule, in one file. Notes are counted apart, so they leave room for one that blocks. */
enum {
    MAX_LISTED = 20,
    MAX_UNLISTED = 10000,
};

/* How many findings like this one there are already, or SIZE_MAX if it is among them. */
static size_t count_alike(const struct sample *sample, const struct secret *secret, bool is_note)
{
    size_t count = 0;
    LIST_EACH(finding, &sample->findings) {
        if (finding_is(finding, secret->rule) && (finding->verdict == VERDICT_NOTE) == is_note) {
            if (text_equal(finding->subject, secret->digest.hex)) {
                return SIZE_MAX;
            }
            count++;
        }
    }
    return count;
}

/* An archive's bytes repeat its members' secrets, and these tell whether it has any of its own. */
static void remember_unlisted(struct sample *sample, const struct secret *secret, bool is_first)
{
    size_t count = sample->unlisted.count;
    if (!is_first &&
        (count > MAX_UNLISTED || map_get(&sample->unlisted_subjects, secret->digest.hex))) {
        return;
    }
    struct finding *finding =
        findings_add(sample->pool, &sample->unlisted, secret->rule, NULL, "the rest");
    if (count < MAX_UNLISTED) {
        finding->subject = pool_text(sample->pool, secret->digest.hex);
        map_put(sample->pool, &sample->unlisted_subjects, finding->subject, finding->subject);
    }
}

/* Not through sample_report: to drop a secret unseen would let waivers of the others excuse it. */
void secret_report(struct sample *sample, const struct secret *secret, int64_t line)
{
    const char *excuse = secret->excuse ? secret->excuse : published_excuse(&secret->digest);
    size_t count = count_alike(sample, secret, excuse != NULL);
    if (!excuse && count >= MAX_LISTED && count != SIZE_MAX) {
        remember_unlisted(sample, secret, count == MAX_LISTED);
    }
    if (count > MAX_LISTED || (excuse && count == MAX_LISTED)) {
        return;
    }
    struct finding *finding = findings_add(sample->pool, &sample->findings, secret->rule, NULL,
                                           "this holds more secrets than are listed");
    finding->line = line;
    if (count < MAX_LISTED) {
        finding->message =
            pool_format(sample->pool, "this holds %s%s (fingerprint %.*s)", secret->kind,
                        excuse ? excuse : "", SECRET_DIGITS_SHOWN, secret->digest.hex);
        finding->subject = pool_text(sample->pool, secret->digest.hex);
        finding->verdict = excuse ? VERDICT_NOTE : finding->verdict;
    }
}
