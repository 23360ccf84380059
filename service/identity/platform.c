#include "service/identity/platform.h"

#include "base/text/text.h"
#include "service/identity/claims.h"

#include <string.h>

#define GITHUB_ISSUER "https://token.actions.githubusercontent.com"
#define GITHUB_SERVER_PATH "/_services/token"

enum kind {
    KIND_OTHER,
    KIND_GITHUB,
    KIND_GITLAB,
    KIND_GOOGLE,
};

static const char *const kind_names[] = {"other", "github", "gitlab", "google", NULL};

/* GitHub's sub is no owner, since a repository can reshape it. Nor is job_workflow_ref, since
 * anybody can call a public workflow. */
static const struct platform platforms[] = {
    [KIND_GITHUB] = {"repository repository_id repository_owner repository_owner_id enterprise_id",
                     NULL, "repository", "sha", "run_id", "/actions/runs/"},
    [KIND_GITLAB] = {"project_path project_id namespace_path namespace_id",
                     "sub email groups groups_direct", "project_path", "sha", "pipeline_id",
                     "/-/pipelines/"},
    [KIND_GOOGLE] = {"sub email hd", "sub email hd"},
};

static enum kind kind_at(const char *url)
{
    return text_starts_with(url, GITHUB_ISSUER) || text_ends_with(url, GITHUB_SERVER_PATH)
               ? KIND_GITHUB
           : text_equal(url, "https://gitlab.com")          ? KIND_GITLAB
           : text_equal(url, "https://accounts.google.com") ? KIND_GOOGLE
                                                            : KIND_OTHER;
}

static const char *site_of(struct pool *pool, const char *url)
{
    size_t tail = text_ends_with(url, GITHUB_SERVER_PATH) ? strlen(GITHUB_SERVER_PATH) : 0;
    return text_starts_with(url, GITHUB_ISSUER) ? "https://github.com"
                                                : pool_bytes(pool, url, strlen(url) - tail);
}

bool platform_complete(struct platform *platform, struct pool *pool, const char *kind,
                       const char *issuer_url, struct error *err)
{
    int known = (int)kind_at(issuer_url);
    int chosen = known;
    if (kind && !choose_word("kind", kind, kind_names, &chosen, err)) {
        return false;
    }
    if (known != KIND_OTHER && chosen != known) {
        return error_set(err, ERROR_INPUT, "%s is of the kind %s", issuer_url, kind_names[known]);
    }
    if (chosen == KIND_OTHER) {
        return true;
    }
    if (platform->repository_claim || platform->commit_claim) {
        return error_set(err, ERROR_INPUT, "provenance is only for issuers of the kind other");
    }
    *platform = platforms[chosen];
    platform->site = platform->repository_claim ? site_of(pool, issuer_url) : NULL;
    return true;
}

struct origin platform_origin(const struct platform *platform, struct pool *pool,
                              const char *issuer_url, const json_t *claims)
{
    struct origin origin = {claim_text(pool, claims, platform->repository_claim),
                            claim_text(pool, claims, platform->commit_claim)};
    const char *pipeline = claim_text(pool, claims, platform->pipeline_claim);
    if (origin.repository && platform->site) {
        origin.repository = pool_format(pool, "%s/%s", platform->site, origin.repository);
    }
    if (origin.repository && pipeline) {
        origin.pipeline =
            pool_format(pool, "%s%s%s", origin.repository, platform->pipeline_path, pipeline);
    }
    origin.verified_by = origin.repository || origin.commit ? issuer_url : NULL;
    return origin;
}
