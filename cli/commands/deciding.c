#include "cli/commands/deciding.h"

#include "base/text/text.h"
#include "cli/bulk.h"
#include "cli/text_report.h"

#include <unistd.h>

bool review_from_arguments(const struct arguments *arguments, struct review *out, struct error *err)
{
    *out = (struct review){.is_pilot = arguments->is_pilot, .reason = arguments->reason};
    return review_choose(out, *LIST_LAST(&arguments->operands), err);
}

static bool review_one(const struct invocation *call, const struct gate *gate, const char *name,
                       struct run *out, struct error *err)
{
    struct review review;
    return review_from_arguments(&call->arguments, &review, err) &&
           gate_review(gate, name, &review, out, err);
}

bool command_review(struct invocation *call, struct error *err)
{
    struct arguments *arguments = &call->arguments;
    struct texts names = {arguments->operands.items, arguments->operands.count - 1};
    struct run run;
    if (is_bulk(call, &names)) {
        if (arguments->rule && !arguments->filter.state) {
            arguments->filter.state = state_names[STATE_SUCCEEDED_UNVERIFIED];
        }
        struct review review;
        if (!review_from_arguments(arguments, &review, err)) {
            return false;
        }
        struct bulk_task task = {review_one, review.choice == REVIEW_ACCEPT};
        return bulk_apply(call, &names, &task, &(enum exit_code){0}, err);
    }
    if (!review_one(call, &call->gate, names.items[0], &run, err)) {
        return false;
    }
    show_run(call, &run);
    return true;
}

/* On standard error, so that it is seen under --json too. */
static void show_boundary(struct pool *pool, const struct boundary *boundary)
{
    LIST_EACH(topic, &boundary->boundary) {
        const struct texts *lines = &topic->lines;
        if (lines->count == 0) {
            fprintf(stderr, "%-10s none\n", text_escape(pool, topic->topic));
        }
        LIST_EACH(line, lines) {
            fprintf(stderr, "%-10s %s\n",
                    line == lines->items ? text_escape(pool, topic->topic) : "",
                    text_escape(pool, *line));
        }
    }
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

bool confirm_approval(const struct invocation *call, const struct boundary *boundary,
                      struct error *err)
{
    show_boundary(call->pool, boundary);
    return call->arguments.refuses || call->arguments.is_confirmed || is_confirmed() ||
           error_set(err, ERROR_REFUSED, "run %s is still awaiting approval", boundary->attempt_id);
}

bool command_approve(struct invocation *call, struct error *err)
{
    const struct arguments *arguments = &call->arguments;
    struct run run;
    struct policy policy;
    if (!gate_load_for_approval(&call->gate, arguments->operands.items[0], &run, &policy, err)) {
        return false;
    }
    struct boundary boundary = boundary_of(call->pool, &run.request, &policy);
    if (!confirm_approval(call, &boundary, err) ||
        !gate_approve(&call->gate, &run, !arguments->refuses, arguments->reason, err)) {
        return false;
    }
    show_run(call, &run);
    return true;
}
