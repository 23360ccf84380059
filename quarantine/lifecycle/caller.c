/* Who is calling, and from where, as the environment tells it. */
#include "quarantine/gate.h"

#include "base/os/environment.h"
#include "base/text/path.h"

#include <pwd.h>
#include <string.h>
#include <unistd.h>

/* The first that is set, of names separated by spaces. */
static const char *first_variable(struct pool *pool, const char *names)
{
    const char *value = NULL;
    for (char *rest = pool_text(pool, names); rest && !value;) {
        value = environment_get(strsep(&rest, " "));
    }
    return value;
}

const char *local_actor(struct pool *pool)
{
    const char *named = environment_get("HOLDGATE_ACTOR");
    const struct passwd *user = named ? NULL : getpwuid(geteuid());
    return named  ? named
           : user ? pool_text(pool, user->pw_name)
                  : pool_format(pool, "uid %u", geteuid());
}

/* A clone URL often carries a token. */
static const char *without_credentials(struct pool *pool, const char *url)
{
    const char *authority = url ? strstr(url, "://") : NULL;
    if (!authority) {
        return url;
    }
    authority += strlen("://");
    const char *at = memrchr(authority, '@', strcspn(authority, "/"));
    return at ? pool_format(pool, "%.*s%s", (int)(authority - url), url, at + 1) : url;
}

/* GitHub, GitLab, Jenkins, Buildkite, CircleCI, Azure Pipelines and Bitbucket. */
struct origin local_origin(struct pool *pool)
{
    struct origin origin = {
        first_variable(pool,
                       "GITHUB_REPOSITORY CI_PROJECT_URL CI_PROJECT_PATH GIT_URL BUILDKITE_REPO "
                       "CIRCLE_REPOSITORY_URL BUILD_REPOSITORY_URI BITBUCKET_GIT_HTTP_ORIGIN"),
        first_variable(pool, "GITHUB_SHA CI_COMMIT_SHA GIT_COMMIT BUILDKITE_COMMIT CIRCLE_SHA1 "
                             "BUILD_SOURCEVERSION BITBUCKET_COMMIT"),
        first_variable(pool,
                       "GITHUB_RUN_ID CI_PIPELINE_URL CI_PIPELINE_ID BUILD_URL BUILDKITE_BUILD_URL "
                       "CIRCLE_BUILD_URL BUILD_BUILDID BITBUCKET_BUILD_NUMBER"),
    };
    if (environment_get("GITHUB_SERVER_URL") && environment_get("GITHUB_REPOSITORY")) {
        origin.repository =
            path_join(pool, environment_get("GITHUB_SERVER_URL"), origin.repository);
        if (environment_get("GITHUB_RUN_ID")) {
            origin.pipeline =
                pool_format(pool, "%s/actions/runs/%s", origin.repository, origin.pipeline);
        }
    }
    origin.repository = without_credentials(pool, origin.repository);
    return origin;
}
