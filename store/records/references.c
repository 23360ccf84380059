#include "store/records/references.h"

#include "store/records/publication.h"

static void add(struct pool *pool, struct references *references, struct reference reference)
{
    if (digest_is_set(&reference.sha256)) {
        LIST_ADD(pool, references, reference);
    }
}

static void add_files(struct pool *pool, struct references *references, const char *role,
                      const struct artifacts *files)
{
    LIST_EACH(file, files) {
        if (artifact_has_bytes(file)) {
            add(pool, references, (struct reference){file->sha256, role, file->path});
        }
    }
}

static void add_policy(struct pool *pool, struct references *references, const struct run *run,
                       const struct stored_policy *policy)
{
    add(pool, references, (struct reference){policy->text, "policy", policy->name});
    /* A destination's script must still be able to withdraw what it has published. */
    if (run->expiry.time == 0 || run_publications(pool, run).count > 0) {
        add_files(pool, references, "policy file", &policy->files);
    }
    if (run->expiry.time == 0) {
        add_files(pool, references, "plugin", &policy->plugins);
    }
}

struct references run_references(struct pool *pool, const struct run *run)
{
    struct references all = {0};
    add_policy(pool, &all, run, &run->request.policy);
    LIST_EACH(round, &run->rounds) {
        if (!digest_equal(&round->policy.sha256, &run->request.policy.sha256)) {
            add_policy(pool, &all, run, &round->policy);
        }
    }
    if (run->expiry.time != 0) {
        return all;
    }
    add_files(pool, &all, "input", &run->request.inputs);
    bool has_not_run = run->receipt.started_at == 0;
    LIST_EACH(download, &run->request.downloads) {
        add(pool, &all,
            (struct reference){download->sha256, "download", download->name, has_not_run});
    }
    add(pool, &all, (struct reference){run->receipt.stdout_log.sha256, "log", "stdout"});
    add(pool, &all, (struct reference){run->receipt.stderr_log.sha256, "log", "stderr"});
    add_files(pool, &all, "artifact", &run->artifacts);
    LIST_EACH(verification, &run->verifications) {
        add_files(pool, &all, "attachment", &verification->attachments);
    }
    return all;
}
