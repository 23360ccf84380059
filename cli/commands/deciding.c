#include "cli/operations.h"

#include "base/text/text.h"
#include "cli/bulk.h"
#include "cli/text_report.h"

#include <unistd.h>

bool review_from_arguments(const struct arguments *arguments, struct review *out, struct error *err)
{
    *out = (struct review){.is_pilot = arguments->is_pilot, .reason = arguments->reason};
    return review_choose(out, *LIST_LAST(&arguments->operands), err);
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
        struct bulk_task task = {call->operations->review, review.choice == REVIEW_ACCEPT};
        return bulk_apply(call, &names, &task, &(enum exit_code){0}, err);
    }
    if (!call->operations->review(call, names.items[0], &run, err)) {
        return false;
    }
    show_run(call, &run);
    call->exit_code = exit_code_after_publishing(&run, EXIT_DONE);
    return true;
}

enum approval_choice approval_from_arguments(const struct arguments *arguments)
{
    return arguments->defers       ? DEFER
           : arguments->sends_back ? SEND_BACK
           : arguments->refuses    ? REFUSE
                                   : APPROVE;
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

/* Shows what the job may do, and on a terminal asks. */
static bool confirm_approval(const struct invocation *call, const struct run *run,
                             const struct boundary *boundary, struct error *err)
{
    show_boundary(call->pool, boundary);
    struct texts warnings = call->operations->warnings(call, run);
    LIST_EACH(warning, &warnings) {
        fprintf(stderr, "%-10s %s\n", "warning", text_escape(call->pool, *warning));
    }
    return approval_from_arguments(&call->arguments) != APPROVE || call->arguments.is_confirmed ||
           is_confirmed() ||
           error_set(err, ERROR_REFUSED, "run %s is still awaiting approval", boundary->attempt_id);
}

bool command_approve(struct invocation *call, struct error *err)
{
    struct boundary boundary;
    struct run run;
    if (call->arguments.refuses + call->arguments.sends_back + call->arguments.defers > 1) {
        return error_set(err, ERROR_USAGE, "give only one of --refuse, --send-back and --defer");
    }
    if (!call->operations->boundary(call, call->arguments.operands.items[0], &boundary, err) ||
        !call->operations->load(call, boundary.attempt_id, &run, err) ||
        !confirm_approval(call, &run, &boundary, err) ||
        !call->operations->approve(call, boundary.attempt_id, &run, err)) {
        return false;
    }
    show_run(call, &run);
    return true;
}
