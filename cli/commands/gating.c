/* The commands that move artifacts through the gate. */
#include "cli/command.h"

#include "cli/text_report.h"
#include "quarantine/verify/decide.h"

static bool release_and_show(struct invocation *call, struct run *run, struct error *err)
{
    const struct release_target *destination = &call->arguments.order.destination;
    struct run released;
    if (destination->path && state_is_releasable(run_state(run))) {
        if (!gate_release(&call->gate, run->request.attempt_id, destination, &released, err)) {
            return fail_to_release(call, run, err);
        }
        *run = released;
    }
    show_run(call, run);
    call->exit_code = exit_code_after_wait(call, run);
    return true;
}

static bool see_through(struct invocation *call, bool is_job, struct error *err)
{
    const struct arguments *arguments = &call->arguments;
    struct run run;
    return arguments_check_awaiting(arguments, err) &&
           (is_job ? gate_run : gate_submit)(&call->gate, &arguments->order, &run, err) &&
           (!arguments->waits_for_review ||
            gate_wait(&call->gate, run.request.attempt_id, arguments_wait_options(arguments), &run,
                      err)) &&
           release_and_show(call, &run, err);
}

bool command_run(struct invocation *call, struct error *err)
{
    call->arguments.order.command = call->arguments.operands;
    return see_through(call, true, err);
}

bool command_submit(struct invocation *call, struct error *err)
{
    return see_through(call, false, err);
}

static bool check_destination(const struct invocation *call, struct error *err)
{
    return release_check_target(&call->gate, &call->arguments.order.destination, NULL, err);
}

bool command_start(struct invocation *call, struct error *err)
{
    struct run run = {0};
    return check_destination(call, err) &&
           (gate_start(&call->gate, call->arguments.operands.items[0], &run, err) ||
            fail_by_state(call, &run, err)) &&
           release_and_show(call, &run, err);
}

bool command_retry(struct invocation *call, struct error *err)
{
    const struct arguments *arguments = &call->arguments;
    struct run run = {0};
    return check_destination(call, err) &&
           (gate_retry(&call->gate, arguments->operands.items[0], arguments->is_reconciled, &run,
                       err) ||
            fail_by_state(call, &run, err)) &&
           release_and_show(call, &run, err);
}

bool command_wait(struct invocation *call, struct error *err)
{
    const struct arguments *arguments = &call->arguments;
    struct wait_options wait = arguments_wait_options(arguments);
    struct run run;
    return release_check_path(&call->gate, &arguments->order.destination, err) &&
           gate_wait(&call->gate, arguments->operands.items[0], wait, &run, err) &&
           release_and_show(call, &run, err);
}

bool command_scan(struct invocation *call, struct error *err)
{
    struct run run;
    if (!gate_scan(&call->gate, &call->arguments.order, &run, err)) {
        return false;
    }
    show_scan(call, &run);
    enum verdict verdict = decide(call->pool, &run).verdicts.validity;
    call->exit_code = verdict == VERDICT_PASS   ? EXIT_DONE
                      : verdict == VERDICT_FAIL ? EXIT_REJECTED
                                                : EXIT_UNVERIFIED;
    return true;
}

bool command_release(struct invocation *call, struct error *err)
{
    struct run run = {0};
    if (!call->arguments.order.destination.path) {
        return error_set(err, ERROR_USAGE, "release needs --to DIR");
    }
    if (!gate_release(&call->gate, call->arguments.operands.items[0],
                      &call->arguments.order.destination, &run, err)) {
        return fail_by_state(call, &run, err);
    }
    show_run(call, &run);
    return true;
}
