#include "quarantine/job/network.h"

#include "quarantine/verify/bundle.h"

bool network_fetch_needs_secrets(const struct job_policy *policy)
{
    bool needs = false;
    LIST_EACH(download, &policy->fetch) {
        needs |= download->credential.secret != NULL;
    }
    return needs;
}

bool network_fetch(struct evaluation *evaluation, const struct pairs *secrets, struct job *job,
                   struct error *err)
{
    struct pool *pool = evaluation->pool;
    LIST_EACH(download, &evaluation->policy.job.fetch) {
        const char *secret = download->credential.secret;
        const char *header = NULL;
        if (!lease_pin(evaluation->gate->store->ledger, download->sha256.hex, err) ||
            !credential_header(pool, &download->credential, secrets, &header, err)) {
            return false;
        }
        if (!fetch_pinned(pool, &evaluation->blobs, download->url, header, &download->sha256,
                          &job->limits, err)) {
            /* The message may quote the server, which may quote the credential. */
            return secret && error_set(err, err->code, "%s",
                                       redactor_apply(job->redactor, pool, err->message));
        }
        if (secret) {
            pairs_set(pool, &job->environment, secret, credential_placeholder(pool, secret));
        }
    }
    return true;
}

bool network_open(struct evaluation *evaluation, const struct network_rules *allowed,
                  const struct pairs *secrets, struct job *job, struct broker *out,
                  struct error *err)
{
    struct network_rules filled;
    if (!bundle_fill_rules(evaluation, allowed, &filled, err) ||
        !broker_start(out, evaluation->pool, &filled, secrets, err)) {
        return false;
    }
    broker_equip(out, evaluation->pool, job);
    return true;
}
