/* The commands that look at runs, wait for them and stop them. */
#include "cli/command.h"

#include "cli/print.h"
#include "cli/text_report.h"
#include "report/json.h"

bool command_list(struct invocation *call, struct error *err)
{
    struct run_page page;
    if (!gate_list(&call->gate, call->pool, &call->arguments.filter, &page, err)) {
        return false;
    }
    show_list(call, &page);
    return true;
}

bool command_show(struct invocation *call, struct error *err)
{
    struct run run;
    if (!gate_load(&call->gate, call->pool, call->arguments.operands.items[0], &run, err)) {
        return false;
    }
    show_run(call, &run);
    return true;
}

static bool print_log(const struct gate *gate, const struct log_record *log, FILE *stream,
                      struct error *err)
{
    AUTO_BUFFER text = {0};
    bool is_cut = false;
    if (!log_text(gate, log, SIZE_MAX, &text, &is_cut, err)) {
        return false;
    }
    show_log(buffer_text(&text), log, stream);
    return true;
}

bool command_logs(struct invocation *call, struct error *err)
{
    struct run run;
    if (!gate_load_pinned(&call->gate, call->pool, call->arguments.operands.items[0], &run, err) ||
        !run_check_bytes_kept(&run, err)) {
        return false;
    }
    if (call->arguments.wants_json) {
        print_json(report_logs(&call->gate, &run));
        return true;
    }
    bool ok = print_log(&call->gate, &run.receipt.stdout_log, stdout, err) &&
              print_log(&call->gate, &run.receipt.stderr_log, stderr, err);
    show_oracle_logs(call->pool, &run);
    return ok;
}

bool command_cancel(struct invocation *call, struct error *err)
{
    struct run run;
    if (!gate_cancel(&call->gate, call->arguments.operands.items[0], &run, err)) {
        return false;
    }
    show_run(call, &run);
    return true;
}
