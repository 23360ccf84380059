#include "quarantine/lifecycle/job_request.h"

#include "base/os/fd.h"
#include "base/text/path.h"
#include "base/text/text.h"
#include "quarantine/policy/job_keys.h"
#include "runner/confine/view.h"
#include "runner/limits.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_JOB_WALL_MS HOUR_MS

static bool choose_command(struct evaluation *evaluation, const struct order *order,
                           struct error *err)
{
    const struct texts *fixed = &evaluation->policy.job.command;
    struct request *request = &evaluation->run.request;
    request->command = fixed->count > 0 ? *fixed : order->command;
    if (request->command.count == 0 && !digest_is_set(&request->image)) {
        error_record(err, ERROR_USAGE, "there is no command to run");
        return error_advise(err, "put it after --, or in the policy as job.command");
    }
    return order->command.count == 0 || texts_equal(&order->command, &request->command) ||
           error_set(err, ERROR_USAGE, "the policy fixes the command as: %s",
                     texts_join(evaluation->pool, fixed, " "));
}

static bool refuse(const char *what, const char *key, struct error *err)
{
    error_record(err, ERROR_USAGE, "the policy does not let a request give %s", what);
    return error_advise(err, "it would say so under job.accept.%s", key);
}

static bool is_set_by_policy(const struct job_policy *job, const char *name)
{
    bool is_secret = false;
    LIST_EACH(secret, &job->secrets) {
        is_secret |= text_equal(secret->name, name);
    }
    return is_secret || pairs_get(&job->environment, name);
}

static bool check_variables(struct pool *pool, const struct job_policy *job,
                            const struct pairs *variables, struct error *err)
{
    LIST_EACH(variable, variables) {
        const char *name = variable->key;
        if (!is_variable_name(name)) {
            return error_set(err, ERROR_USAGE, "\"%s\" cannot be the name of a variable", name);
        }
        if (!texts_have(&job->accept.variables, name) &&
            (!job->accept.has_any_variable || is_set_by_policy(job, name))) {
            return refuse(pool_format(pool, "the variable %s", name), "env", err);
        }
    }
    return true;
}

/* Read as a policy's are. */
static bool lower_limits(struct pool *pool, const struct pairs *given, struct limits *limits,
                         struct error *err)
{
    const struct limits most = *limits;
    struct value map = {VALUE_MAP};
    LIST_EACH(limit, given) {
        LIST_ADD(pool, &map.children, (struct value){VALUE_STRING, limit->key, limit->value});
    }
    if (!section_read(&(struct reader){pool, err}, &limits_section, &map, limits)) {
        return error_blame(err, ERROR_USAGE) || error_wrap(err, "--limit");
    }
    for (enum limit limit = LIMIT_WALL; limit <= LIMIT_OPEN_FILES; limit++) {
        if (limit_value(limit, limits) > limit_value(limit, &most)) {
            return error_set(err, ERROR_USAGE, "a request can only lower the policy's %s",
                             limit_describe(pool, limit, &most));
        }
    }
    return true;
}

static bool check_stdin(const struct job_policy *job, const struct request *request,
                        struct error *err)
{
    const struct artifact *file = artifacts_find(&request->inputs, request->stdin_name);
    return (job->accept.has_stdin || refuse("standard input", "stdin", err)) &&
           ((file && file->kind == ARTIFACT_FILE) ||
            error_set(err, ERROR_INPUT, "standard input must be one file among the inputs"));
}

bool job_request_freeze(struct evaluation *evaluation, const struct order *order, struct error *err)
{
    const struct job_policy *job = &evaluation->policy.job;
    struct request *request = &evaluation->run.request;
    int64_t longest_ms = evaluation->policy.start_within_ms;
    request->limits = limits_with_defaults(job->limits, DEFAULT_JOB_WALL_MS);
    request->has_network = job->network.count > 0;
    request->image = job->image.sha256;
    request->stdin_name = order->stdin_path ? STDIN_INPUT : order->stdin_name;
    request->environment = order->environment;
    request->lowered_limits = order->limits;
    request->start_within_ms = order->start_within_ms > 0 && longest_ms > 0
                                   ? MIN(order->start_within_ms, longest_ms)
                                   : MAX(order->start_within_ms, longest_ms);
    LIST_EACH(download, &job->fetch) {
        LIST_ADD(evaluation->pool, &request->downloads,
                 (struct download_record){download->name, download->sha256});
    }
    return choose_command(evaluation, order, err) &&
           check_variables(evaluation->pool, job, &order->environment, err) &&
           (order->limits.count == 0 || job->accept.has_limits ||
            refuse("limits", "limits", err)) &&
           lower_limits(evaluation->pool, &order->limits, &request->limits, err) &&
           (!request->stdin_name || check_stdin(job, request, err));
}

/* As the sandbox's init will look for it. Mounts and the runtime have the same paths in there. */
static const char *find_program(struct evaluation *evaluation, const struct texts *mounts)
{
    const struct request *request = &evaluation->run.request;
    const char *name = request->command.items[0];
    const char *path = pairs_get(&request->environment, "PATH");
    path = path ? path : pairs_get(&evaluation->policy.job.environment, "PATH");
    path = path ? path : search_path_for(evaluation->pool, mounts);
    char *folders = pool_text(evaluation->pool, strchr(name, '/') ? "" : path);
    for (const char *folder = NULL; (folder = strsep(&folders, ":"));) {
        const char *program =
            path_normalize(evaluation->pool, path_join(evaluation->pool, "/out",
                                                       path_join(evaluation->pool, folder, name)));
        struct stat status;
        if (stat(program, &status) == 0 && S_ISREG(status.st_mode) && access(program, X_OK) == 0) {
            return program;
        }
    }
    return NULL;
}

/* A path that the job could not see must not give away its digest. */
void job_request_bind_program(struct evaluation *evaluation)
{
    struct request *request = &evaluation->run.request;
    struct texts mounts = {0};
    request->program = (struct digest){0};
    bool image_starts_it =
        request->command.count == 0 || evaluation->policy.job.image.uses_entrypoint;
    if (evaluation->policy.approval != APPROVAL_REQUIRED || request->route != ROUTE_LOCAL_RUN ||
        image_starts_it) {
        return;
    }
    evaluation_mounts(evaluation, &evaluation->policy.job.mounts, &mounts, &(struct error){0});
    const char *program = find_program(evaluation, &mounts);
    bool is_bound = program && !evaluation->gate->store->is_shared &&
                    !digest_is_set(&request->image) &&
                    (path_is_within(program, "/usr") || path_is_within(program, "/bin"));
    LIST_EACH(mount, &mounts) {
        is_bound |= program && path_is_within(program, *mount);
    }
    if (is_bound) {
        AUTO_CLOSE int fd = open(program, O_RDONLY | O_CLOEXEC);
        digest_copy(fd, -1, &request->program, &(int64_t){0}, &(struct error){0});
    }
}
