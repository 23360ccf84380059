#include "verifiers/secret/found.h"

#include "base/text/text.h"
#include "verifiers/secret/published.h"

/* Of each rule, in one file. Notes are counted apart, so they leave room for one that blocks. */
enum {
    MAX_LISTED = 20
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

/* Not through sample_report: to drop a secret unseen would let waivers of the others excuse it. */
void secret_report(struct sample *sample, const struct secret *secret, int64_t line)
{
    const char *excuse = secret->excuse ? secret->excuse : published_excuse(&secret->digest);
    size_t count = count_alike(sample, secret, excuse != NULL);
    /* An archive's bytes repeat its members' secrets, and each member reports its own. */
    bool marks_rest = !excuse && sample->container == CONTAINER_NONE;
    if (count >= MAX_LISTED + (marks_rest ? 1 : 0)) {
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
