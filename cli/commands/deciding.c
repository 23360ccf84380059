/* The commands with which people decide. */
#include "cli/command.h"

#include "base/text/text.h"
#include "base/text/units.h"
#include "cli/bulk.h"
#include "cli/text_report.h"
#include "quarantine/review.h"
#include "runner/limits.h"

#include <inttypes.h>
#include <unistd.h>

static bool read_review(const struct arguments *arguments, enum review *out, struct error *err)
{
    static const char *const words[] = {"accept", "reject", "defer", NULL};
    static const enum review reviews[] = {REVIEW_ACCEPT, REVIEW_REJECT, REVIEW_DEFER};
    const char *word = *LIST_LAST(&arguments->operands);
    int choice = names_find(words, word);
    if (choice < 0) {
        return error_set(err, ERROR_USAGE, "a review ends with accept, reject or defer, not \"%s\"",
                         word);
    }
    if (arguments->is_pilot && reviews[choice] != REVIEW_ACCEPT) {
        return error_set(err, ERROR_USAGE, "--pilot goes only with accept");
    }
    *out = arguments->is_pilot ? REVIEW_PILOT : reviews[choice];
    return arguments->reason || error_set(err, ERROR_USAGE, "a review needs a --reason");
}

static bool review_one(const struct invocation *call, const struct gate *gate, const char *name,
                       struct run *out, struct error *err)
{
    enum review review = REVIEW_DEFER;
    return read_review(&call->arguments, &review, err) &&
           gate_review(gate, name, review, call->arguments.reason, out, err);
}

bool command_review(struct invocation *call, struct error *err)
{
    struct arguments *arguments = &call->arguments;
    struct texts names = {arguments->operands.items, arguments->operands.count - 1};
    struct run run;
    if (is_bulk(call, &names)) {
        if (arguments->rule && !arguments->state) {
            arguments->state = state_names[STATE_SUCCEEDED_UNVERIFIED];
        }
        enum review review;
        if (!read_review(arguments, &review, err)) {
            return false;
        }
        struct bulk_task task = {review_one, review == REVIEW_ACCEPT || review == REVIEW_PILOT};
        return bulk_apply(call, &names, &task, &(enum exit_code){0}, err);
    }
    if (!review_one(call, &call->gate, names.items[0], &run, err)) {
        return false;
    }
    show_run(call, &run);
    return true;
}

/* On standard error, so that it is seen under --json too. */
static void tell(struct pool *pool, const char *label, const struct texts *lines)
{
    if (lines->count == 0) {
        fprintf(stderr, "%-10s none\n", label);
    }
    LIST_EACH(line, lines) {
        fprintf(stderr, "%-10s %s\n", line == lines->items ? label : "", text_escape(pool, *line));
    }
}

static void tell_one(struct pool *pool, const char *label, const char *line)
{
    tell(pool, label, &(struct texts){&line, 1});
}

static struct texts describe_files(struct pool *pool, const struct request *request,
                                   const struct job_policy *job)
{
    struct texts lines = {0};
    LIST_EACH(source, &request->sources) {
        LIST_ADD(pool, &lines,
                 pool_format(pool, "%s, frozen as %.12s", source->path, source->contents.hex));
    }
    LIST_EACH(download, &job->fetch) {
        LIST_ADD(pool, &lines,
                 pool_format(pool, "%s, pinned to %.12s", download->url, download->sha256.hex));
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
        const char *ports =
            rule->port != 0 ? pool_format(pool, "%" PRId64, rule->port) : "80 and 443";
        LIST_ADD(pool, &lines,
                 pool_format(pool, "%s, port %s, %s%s%s", rule->host, ports,
                             rule->methods.count > 0 ? texts_join(pool, &rule->methods, " ")
                                                     : "any method",
                             rule->addresses.count > 0 ? ", even at " : "",
                             texts_join(pool, &rule->addresses, " ")));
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

static void show_boundary(struct pool *pool, const struct request *request,
                          const struct policy *policy)
{
    struct texts files = describe_files(pool, request, &policy->job);
    struct texts network = describe_network(pool, &policy->job);
    struct texts secrets = describe_secrets(pool, &policy->job);
    struct texts limits = {0};
    for (enum limit limit = LIMIT_WALL; limit <= LIMIT_FILES; limit++) {
        LIST_ADD(pool, &limits, limit_describe(pool, limit, &request->limits));
    }
    AUTO_JSON *words = json_from_texts(&request->command);
    AUTO_BUFFER command = {0};
    struct value as_value = value_from_json(pool, words);
    value_write_json(&as_value, &command);

    tell_one(pool, "request", pool_format(pool, "%s, by %s", request->sha256.hex, request->actor));
    tell_one(pool, "command", command.bytes);
    tell_one(pool, "runtime",
             digest_is_set(&request->image) ? request->image.hex : "the host's own, not pinned");
    tell(pool, "files", &files);
    tell(pool, "network", &network);
    tell(pool, "secrets", &secrets);
    tell(pool, "limits", &limits);
    tell_one(pool, "expires",
             pool_format(pool, "%s after it is approved",
                         duration_format(policy->approval_expires_ms).text));
}

/* A script has nobody to ask, and has said what it wants by calling us. */
static bool is_confirmed(void)
{
    char answer[8] = "";
    if (!isatty(STDIN_FILENO)) {
        return true;
    }
    fputs("Approve this? [y/N] ", stderr);
    return fgets(answer, sizeof(answer), stdin) && text_is_one_of(answer, "y\n yes\n");
}

bool command_approve(struct invocation *call, struct error *err)
{
    const struct arguments *arguments = &call->arguments;
    struct run run;
    struct policy policy;
    if (!gate_load_for_approval(&call->gate, arguments->operands.items[0], &run, &policy, err)) {
        return false;
    }
    show_boundary(call->pool, &run.request, &policy);
    if (!arguments->refuses && !arguments->is_confirmed && !is_confirmed()) {
        return error_set(err, ERROR_REFUSED, "run %s is still awaiting approval",
                         run.request.run_id);
    }
    if (!gate_approve(&call->gate, &run, !arguments->refuses, arguments->reason, err)) {
        return false;
    }
    show_run(call, &run);
    return true;
}
