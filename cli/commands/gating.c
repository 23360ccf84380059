/* The commands that move artifacts through the gate. */
#include "cli/command.h"

#include "base/text/text.h"
#include "cli/attaching.h"
#include "cli/operations.h"
#include "cli/text_report.h"
#include "cli/waiting.h"
#include "quarantine/policy/policy.h"
#include "quarantine/release/publish.h"
#include "quarantine/release/release.h"
#include "quarantine/verify/decide.h"

static enum exit_code exit_code_after_wait(const struct invocation *call, const struct run *run)
{
    bool is_unreviewed =
        call->arguments.waits_for_review && run_state(run) == STATE_SUCCEEDED_UNVERIFIED;
    return is_unreviewed ? EXIT_UNFINISHED : exit_code_for_state(run_state(run));
}

static bool release_everywhere(struct invocation *call, const char *name, struct run *run,
                               struct error *err)
{
    const struct release_target *target = &call->arguments.order.destination;
    name = pool_text(call->pool, name);
    bool ok = !target->path || release_with_attestation(call, name, run, err);
    LIST_EACH(destination, &target->publish) {
        ok = ok && call->operations->publish(call, name, *destination, run, err);
    }
    return ok;
}

static bool release_and_show(struct invocation *call, struct run *run, struct error *err)
{
    if (state_is_releasable(run_state(run)) &&
        !release_everywhere(call, run->request.attempt_id, run, err)) {
        /* A publication's error says for itself how far it got. */
        const struct release_target *target = &call->arguments.order.destination;
        bool is_elsewhere = target->publish.count > 0 || text_starts_with(target->path, S3_SCHEME);
        /* 64 would say that nothing was recorded. */
        call->exit_code =
            err->code == ERROR_INPUT || err->code == ERROR_USAGE ? EXIT_BROKEN : EXIT_DONE;
        return error_wrap(err, "run %s is %s%s", run->request.run_id, state_names[run_state(run)],
                          is_elsewhere ? "" : ", but was not released");
    }
    show_run(call, run);
    call->exit_code = exit_code_after_publishing(run, exit_code_after_wait(call, run));
    return true;
}

static bool see_through(struct invocation *call, bool is_job, struct error *err)
{
    struct run run;
    return arguments_check_awaiting(&call->arguments, err) &&
           call->operations->make(call, is_job, &run, err) &&
           (!call->arguments.waits_for_review ||
            wait_and_tell(call, run.request.attempt_id, &run, err)) &&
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
    const char *name = call->arguments.operands.items[0];
    struct run run;
    return check_destination(call, err) &&
           (gate_start(&call->gate, name, &run, err) || fail_by_state(call, name, err)) &&
           gate_publish_automatically(&call->gate, &run, err) && release_and_show(call, &run, err);
}

bool command_retry(struct invocation *call, struct error *err)
{
    const char *name = call->arguments.operands.items[0];
    struct run run;
    return check_destination(call, err) &&
           (call->operations->retry(call, name, &run, err) || fail_by_state(call, name, err)) &&
           release_and_show(call, &run, err);
}

bool command_wait(struct invocation *call, struct error *err)
{
    struct run run;
    return release_check_path(&call->gate, &call->arguments.order.destination, err) &&
           wait_and_tell(call, call->arguments.operands.items[0], &run, err) &&
           release_and_show(call, &run, err);
}

bool command_scan(struct invocation *call, struct error *err)
{
    const struct arguments *arguments = &call->arguments;
    struct run run;
    if ((arguments->reason || arguments->rule) && !arguments->wants_waivers) {
        return error_set(err, ERROR_USAGE, "scan takes --reason and --rule only with --waivers");
    }
    if (!gate_scan(&call->gate, &arguments->order, &run, err)) {
        return false;
    }
    if (!arguments->wants_waivers) {
        show_scan(call, &run);
    } else if (!show_waivers(call, &run, err)) {
        return false;
    }
    enum verdict verdict = decide(call->pool, &run).verdicts.validity;
    call->exit_code = verdict == VERDICT_PASS   ? EXIT_DONE
                      : verdict == VERDICT_FAIL ? EXIT_REJECTED
                                                : EXIT_UNVERIFIED;
    return true;
}

bool command_release(struct invocation *call, struct error *err)
{
    const char *name = call->arguments.operands.items[0];
    struct run run;
    if (!call->arguments.order.destination.path &&
        call->arguments.order.destination.publish.count == 0) {
        return error_set(err, ERROR_USAGE, "release needs --to DIR or --publish NAME");
    }
    if (!call->arguments.order.destination.path && call->arguments.order.destination.may_replace) {
        return error_set(err, ERROR_USAGE, "--replace needs --to");
    }
    /* "last" must mean one run for all of them. */
    if (!call->operations->load(call, name, &run, err) ||
        !release_everywhere(call, run.request.attempt_id, &run, err)) {
        return fail_by_state(call, name, err);
    }
    show_run(call, &run);
    return true;
}

bool command_settle(struct invocation *call, struct error *err)
{
    struct run run;
    if (!call->operations->settle(call, call->arguments.operands.items[0], &run, err)) {
        return false;
    }
    show_run(call, &run);
    return true;
}
