/* The commands that look at runs, wait for them and stop them. */
#include "cli/command.h"

#include "base/os/clock.h"
#include "base/text/text.h"
#include "cli/bulk.h"
#include "cli/print.h"
#include "cli/text_report.h"
#include "quarantine/report/json.h"

#include <string.h>

bool command_list(struct invocation *call, struct error *err)
{
    struct run_filter filter;
    struct run_page page;
    if (!filter_from_arguments(call, &filter, err) ||
        !ledger_list(call->gate.store, call->pool, &filter, &page, err)) {
        return false;
    }
    show_list(call, &page);
    return true;
}

bool command_show(struct invocation *call, struct error *err)
{
    struct run run;
    if (!ledger_load(call->gate.store, call->pool, call->arguments.operands.items[0], &run, err)) {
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
    fputs(buffer_text(&text), stream);
    fflush(stream);
    if (is_cut) {
        fprintf(stderr, "\nholdgate: the log limit was reached, and %s more were dropped\n",
                size_format(log->dropped_bytes).text);
    }
    return true;
}

static void print_oracle_logs(struct pool *pool, const struct run *run)
{
    LIST_EACH(verification, &run->verifications) {
        const char *const texts[] = {verification->log,
                                     pairs_get(&verification->evidence, "stdout"),
                                     pairs_get(&verification->evidence, "stderr")};
        AUTO_BUFFER safe = {0};
        for (size_t i = 0; i < COUNT_OF(texts); i++) {
            text_escape_into(&safe, texts[i], texts[i] ? strlen(texts[i]) : 0, ESCAPE_KEEP_LINES);
        }
        if (safe.size > 0 && verification->round == run_round(run)) {
            fprintf(stderr, "--- oracle %s on %s\n%s%s", text_escape(pool, verification->check),
                    text_escape(pool, verification->covered), safe.bytes,
                    safe.bytes[safe.size - 1] == '\n' ? "" : "\n");
        }
    }
}

bool command_logs(struct invocation *call, struct error *err)
{
    struct run run;
    if (!ledger_hold(call->gate.store, call->pool, call->arguments.operands.items[0], &run, err) ||
        !run_check_bytes_kept(&run, err)) {
        return false;
    }
    if (call->arguments.wants_json) {
        print_json(report_logs(&call->gate, &run));
        return true;
    }
    bool ok = print_log(&call->gate, &run.receipt.stdout_log, stdout, err) &&
              print_log(&call->gate, &run.receipt.stderr_log, stderr, err);
    print_oracle_logs(call->pool, &run);
    return ok;
}

bool command_wait(struct invocation *call, struct error *err)
{
    int64_t timeout_ms = call->arguments.timeout_ms;
    int64_t deadline_ms = timeout_ms < 0 ? NO_DEADLINE : clock_monotonic_ms() + timeout_ms;
    bool for_review = call->arguments.waits_for_review;
    struct run run;
    if (!gate_wait(&call->gate, call->arguments.operands.items[0], deadline_ms, &run, err) ||
        (for_review && !gate_wait_for_review(&call->gate, deadline_ms, &run, err))) {
        return false;
    }
    show_run(call, &run);
    bool is_unreviewed = for_review && run_state(&run) == STATE_SUCCEEDED_UNVERIFIED;
    call->exit_code = is_unreviewed ? EXIT_UNFINISHED : exit_code_for_state(run_state(&run));
    return true;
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
