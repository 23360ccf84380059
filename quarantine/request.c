#include "quarantine/request.h"

#include "base/os/clock.h"
#include "base/text/path.h"
#include "quarantine/intake.h"
#include "quarantine/policy/bundle.h"
#include "runner/limits.h"

#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#define DEFAULT_JOB_WALL_MS HOUR_MS

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* The first that is set, of names separated by spaces. */
static const char *first_variable(struct pool *pool, const char *names)
{
    const char *value = NULL;
    for (char *rest = pool_text(pool, names); rest && !value;) {
        value = variable(strsep(&rest, " "));
    }
    return value;
}

const char *local_actor(struct pool *pool)
{
    const char *named = variable("HOLDGATE_ACTOR");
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
static struct origin origin_from_environment(struct pool *pool)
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
    if (variable("GITHUB_SERVER_URL") && variable("GITHUB_REPOSITORY")) {
        origin.repository = path_join(pool, variable("GITHUB_SERVER_URL"), origin.repository);
        if (variable("GITHUB_RUN_ID")) {
            origin.pipeline =
                pool_format(pool, "%s/actions/runs/%s", origin.repository, origin.pipeline);
        }
    }
    origin.repository = without_credentials(pool, origin.repository);
    return origin;
}

void request_stamp(struct attempt *attempt)
{
    struct request *request = &attempt->run.request;
    struct utsname machine = {0};
    uname(&machine);
    request->created_at = clock_now_ms();
    request->retain_until = request->created_at + attempt->policy.retention_ms;
    request->actor = attempt->gate->actor;
    request->origin = origin_from_environment(attempt->pool);
    request->host = pool_text(attempt->pool, machine.nodename);
    request->kernel =
        pool_format(attempt->pool, "%s %s %s", machine.sysname, machine.release, machine.machine);
}

/* PATH, or NAME=PATH. A file whose own name holds "=" is still a PATH. */
static bool take_input(struct attempt *attempt, struct intake *intake, const char *folder,
                       const char *input, struct error *err)
{
    struct pool *pool = intake->pool;
    const char *equals = strchr(input, '=');
    const char *path = path_join(pool, folder, input);
    const char *name = path_base(path_normalize(pool, path));
    char real[PATH_MAX];
    if (equals && access(path, F_OK) != 0) {
        name = pool_bytes(pool, input, (size_t)(equals - input));
        path = path_join(pool, folder, equals + 1);
    } else if (!path_is_plain(name) && realpath(path, real)) {
        name = pool_text(pool, path_base(real));
    }
    if (!path_is_plain(name)) {
        return error_set(err, ERROR_INPUT, "the input %s needs a plain name to go by under /in",
                         input);
    }
    size_t before = intake->artifacts.count;
    if (!intake_named(intake, name, path, err)) {
        return false;
    }
    size_t count = intake->artifacts.count - before;
    attempt_note_source(
        attempt, name, path,
        &(struct artifacts){count > 0 ? &intake->artifacts.items[before] : NULL, count});
    return true;
}

static bool take_inputs(struct attempt *attempt, const struct order *order, struct error *err)
{
    struct intake intake = {attempt->pool, &attempt->blobs};
    bool ok = true;
    LIST_EACH(input, &attempt->policy.job.inputs) {
        ok = ok && take_input(attempt, &intake, attempt->run.request.policy.folder, *input, err);
    }
    LIST_EACH(input, &order->inputs) {
        ok = ok && take_input(attempt, &intake, "", *input, err);
    }
    if (!ok || !intake_finish(&intake, err)) {
        return false;
    }
    LIST_EACH(finding, &intake.notes.findings) {
        if (!finding_is(finding, RULE_ENTRY_SETUID)) {
            return error_set(err, ERROR_INPUT, "the input %s cannot be used: %s",
                             finding_location(attempt->pool, finding), finding->message);
        }
    }
    LIST_EACH(download, &attempt->policy.job.fetch) {
        if (artifacts_find(&intake.artifacts, download->name)) {
            return error_set(err, ERROR_INPUT, "an input and a download would both be named %s",
                             download->name);
        }
    }
    attempt->run.request.inputs = intake.artifacts;
    return true;
}

static bool choose_command(struct attempt *attempt, const struct order *order, struct error *err)
{
    const struct texts *fixed = &attempt->policy.job.command;
    struct request *request = &attempt->run.request;
    request->command = fixed->count > 0 ? *fixed : order->command;
    request->limits = limits_with_defaults(attempt->policy.job.limits, DEFAULT_JOB_WALL_MS);
    request->has_network = attempt->policy.job.network.count > 0;
    request->image = attempt->policy.job.image.sha256;
    LIST_EACH(download, &attempt->policy.job.fetch) {
        LIST_ADD(attempt->pool, &request->downloads,
                 (struct download_record){download->name, download->sha256});
    }
    if (request->command.count == 0) {
        error_record(err, ERROR_USAGE, "there is no command to run");
        return error_advise(err, "put it after --, or in the policy as job.command");
    }
    return order->command.count == 0 || texts_equal(&order->command, &request->command) ||
           error_set(err, ERROR_USAGE, "the policy fixes the command as: %s",
                     texts_join(attempt->pool, fixed, " "));
}

bool request_freeze(struct attempt *attempt, const struct order *order, enum route route,
                    struct error *err)
{
    struct request *request = &attempt->run.request;
    request->route = route;
    request->labels = order->labels;
    request->skipped = order->skipped;
    request->purpose = order->purpose;
    request->model = order->model;
    request->idempotency_key = order->idempotency_key;
    if ((route == ROUTE_LOCAL_RUN && !choose_command(attempt, order, err)) ||
        !bundle_gather(attempt, order->policy_path, err) || !take_inputs(attempt, order, err)) {
        return false;
    }
    request->sha256 = request_digest(request);
    request_stamp(attempt);
    return true;
}
