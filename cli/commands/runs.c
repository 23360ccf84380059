/* The commands that look at runs, wait for them and stop them. */
#include "cli/command.h"

#include "cli/following.h"
#include "cli/print.h"
#include "cli/text_report.h"

bool command_list(struct invocation *call, struct error *err)
{
    struct run_page page;
    if (!call->operations->list(call, &page, err)) {
        return false;
    }
    show_list(call, &page);
    return true;
}

bool command_show(struct invocation *call, struct error *err)
{
    struct run run;
    if (!call->operations->load(call, call->arguments.operands.items[0], &run, err)) {
        return false;
    }
    show_run(call, &run);
    return true;
}

bool command_waivers(struct invocation *call, struct error *err)
{
    struct run run;
    return call->operations->load(call, call->arguments.operands.items[0], &run, err) &&
           show_waivers(call, &run, err);
}

bool command_logs(struct invocation *call, struct error *err)
{
    AUTO_JSON *logs = NULL;
    struct run run;
    if (call->arguments.follows && call->arguments.wants_json) {
        return error_set(err, ERROR_USAGE,
                         "--follow does not go with --json, which is one document");
    }
    if (!call->operations->load(call, call->arguments.operands.items[0], &run, err)) {
        return false;
    }
    if (call->arguments.follows) {
        return follow_logs(call, &run, stdout, err);
    }
    if (!call->operations->logs(call, run.request.attempt_id, &logs, err)) {
        return false;
    }
    if (call->arguments.wants_json) {
        print_json(json_incref(logs));
        return true;
    }
    bool ok = show_logs(logs, &run.receipt, stdout, err);
    show_oracle_logs(call->pool, &run);
    return ok;
}

bool command_cancel(struct invocation *call, struct error *err)
{
    struct run run;
    if (!call->operations->cancel(call, call->arguments.operands.items[0], &run, err)) {
        return false;
    }
    show_run(call, &run);
    return true;
}

bool command_expire(struct invocation *call, struct error *err)
{
    struct run run;
    if (!call->operations->expire(call, call->arguments.operands.items[0], &run, err)) {
        return false;
    }
    if (wants_text(call)) {
        printf("The bytes of run %s have expired. Its records stay.\n", run.request.run_id);
    } else {
        show_run(call, &run);
    }
    return true;
}
