#include "report/boundary.h"

#include "base/text/units.h"
#include "runner/limits.h"
#include "runner/network/describe.h"

static const struct field topic_fields[] = {
    FIELD(struct boundary_topic, topic),
    FIELD(struct boundary_topic, lines),
};
static const struct codec topic_codec = CODEC(struct boundary_topic, topic_fields);

static const struct field boundary_fields[] = {
    FIELD(struct boundary, attempt_id),
    FIELD(struct boundary, request_sha256),
    LIST_FIELD(struct boundary, boundary, topic_codec),
};
const struct codec boundary_codec = CODEC(struct boundary, boundary_fields);

static struct texts one_line(struct pool *pool, const char *line)
{
    struct texts lines = {0};
    LIST_ADD(pool, &lines, pool_text(pool, line));
    return lines;
}

static struct texts describe_command(struct pool *pool, const struct request *request,
                                     const struct job_policy *job)
{
    AUTO_JSON *words = json_from_texts(&request->command);
    AUTO_BUFFER command = {0};
    json_write(words, JSON_STYLE_COMPACT, &command);
    struct texts lines = one_line(pool, command.bytes);
    if (job->image.path && (request->command.count == 0 || job->image.uses_entrypoint)) {
        LIST_ADD(pool, &lines,
                 request->command.count == 0 ? "so the image's ENTRYPOINT and CMD"
                                             : "as arguments to the image's ENTRYPOINT");
    }
    if (digest_is_set(&request->program)) {
        LIST_ADD(
            pool, &lines,
            pool_format(pool, "only while the program's digest is %.12s", request->program.hex));
    }
    if (request->stdin_name) {
        LIST_ADD(pool, &lines,
                 pool_format(pool, "reading /in/%s as its standard input", request->stdin_name));
    }
    return lines;
}

static struct texts describe_files(struct pool *pool, const struct request *request,
                                   const struct job_policy *job)
{
    struct texts lines = {0};
    LIST_EACH(source, &request->sources) {
        LIST_ADD(pool, &lines,
                 pool_format(pool, "%s, frozen as %.12s", source->path, source->contents.hex));
    }
    /* What was uploaded has no source here. */
    for (size_t i = 0; request->project && i < request->inputs.count; i++) {
        const struct artifact *input = &request->inputs.items[i];
        LIST_ADD(pool, &lines,
                 input->target
                     ? pool_format(pool, "/in/%s, a link to %s", input->path, input->target)
                     : pool_format(pool, "/in/%s, %s, frozen as %.12s", input->path,
                                   size_format(input->size).text, input->sha256.hex));
    }
    LIST_EACH(parent, &request->parents) {
        LIST_ADD(pool, &lines,
                 pool_format(pool, "/in/%s, the artifacts of run %s, which was %s", parent->name,
                             parent->run_id, parent->state));
    }
    LIST_EACH(class, &request->classifications) {
        LIST_ADD(pool, &lines,
                 pool_format(pool, "/in/%s is classified as %s", class->key, class->value));
    }
    LIST_EACH(download, &job->fetch) {
        const char *secret = download->credential.secret;
        LIST_ADD(pool, &lines,
                 pool_format(pool, "%s, pinned to %.12s%s%s", download->url, download->sha256.hex,
                             secret ? ", sending " : "", secret ? secret : ""));
    }
    LIST_EACH(mount, &job->mounts) {
        LIST_ADD(pool, &lines, pool_format(pool, "%s, mounted read-only and not frozen", *mount));
    }
    return lines;
}

static struct texts describe_network(struct pool *pool, const struct job_policy *job)
{
    struct texts lines = {0};
    LIST_EACH(rule, &job->network) {
        LIST_ADD(pool, &lines, rule_describe(pool, rule));
    }
    return lines;
}

/* A variable such as LD_PRELOAD or BASH_ENV changes what the command does. */
static struct texts describe_variables(struct pool *pool, const struct request *request,
                                       const struct job_policy *job)
{
    struct texts lines = {0};
    LIST_EACH(variable, &job->environment) {
        LIST_ADD(pool, &lines, pool_format(pool, "%s=%s", variable->key, variable->value));
    }
    LIST_EACH(variable, &request->environment) {
        LIST_ADD(pool, &lines,
                 pool_format(pool, "%s=%s, from the request", variable->key, variable->value));
    }
    return lines;
}

static struct texts describe_secrets(struct pool *pool, const struct job_policy *job)
{
    struct texts lines = {0};
    LIST_EACH(secret, &job->secrets) {
        LIST_ADD(pool, &lines,
                 secret->issue.count == 0
                     ? secret->name
                     : pool_format(pool, "%s, by running on the host: %s%s%s", secret->name,
                                   texts_join(pool, &secret->issue, " "),
                                   secret->revoke.count > 0 ? "; and afterwards: " : "",
                                   texts_join(pool, &secret->revoke, " ")));
    }
    return lines;
}

static struct texts describe_limits(struct pool *pool, const struct request *request)
{
    struct texts lines = {0};
    for (enum limit limit = LIMIT_WALL; limit <= LIMIT_FILES; limit++) {
        LIST_ADD(pool, &lines, limit_describe(pool, limit, &request->limits));
    }
    return lines;
}

struct texts boundary_stoppers(struct pool *pool, const struct request *request)
{
    struct texts lines = one_line(pool, request->actor);
    if (request->project) {
        LIST_ADD(pool, &lines,
                 pool_format(pool, "any reviewer or admin of the project %s", request->project));
    }
    LIST_ADD(pool, &lines, "the store's operator");
    return lines;
}

static struct texts describe_way_back(struct pool *pool, const struct request *request,
                                      const struct job_policy *job)
{
    struct texts lines = one_line(
        pool,
        pool_format(pool, "its output is held, and `holdgate rollback %s` withdraws a release",
                    request->run_id));
    LIST_EACH(secret, &job->secrets) {
        if (secret->revoke.count == 0) {
            LIST_ADD(pool, &lines,
                     pool_format(pool, "%s is not revoked when the job ends", secret->name));
        }
    }
    if (job_may_write(job)) {
        LIST_ADD(pool, &lines, "what it writes to a remote system cannot be undone from here");
    }
    return lines;
}

struct boundary boundary_of(struct pool *pool, const struct request *request,
                            const struct policy *policy)
{
    const char *runtime =
        digest_is_set(&request->image) ? request->image.hex : "the host's own, not pinned";
    struct short_text expires = duration_format(policy->approval_expires_ms);
    const struct boundary_topic topics[] = {
        {"request",
         one_line(pool, pool_format(pool, "%s, by %s", request->sha256.hex, request->actor))},
        {"command", describe_command(pool, request, &policy->job)},
        {"variables", describe_variables(pool, request, &policy->job)},
        {"runtime", one_line(pool, runtime)},
        {"files", describe_files(pool, request, &policy->job)},
        {"network", describe_network(pool, &policy->job)},
        {"secrets", describe_secrets(pool, &policy->job)},
        {"limits", describe_limits(pool, request)},
        {"stopped by", boundary_stoppers(pool, request)},
        {"way back", describe_way_back(pool, request, &policy->job)},
        {"expires", one_line(pool, pool_format(pool, "%s after it is approved", expires.text))},
    };
    struct boundary boundary = {request->attempt_id, request->sha256};
    for (size_t i = 0; i < COUNT_OF(topics); i++) {
        LIST_ADD(pool, &boundary.boundary, topics[i]);
    }
    return boundary;
}
