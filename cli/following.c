#include "cli/following.h"

#include "cli/print.h"
#include "cli/text_report.h"

#define INTERVAL_MS 300

static bool may_print_more(const struct run *run)
{
    return run->request.route == ROUTE_LOCAL_RUN && !run->has_receipt &&
           (state_is_active(run_state(run)) || run_awaits_service(run));
}

static bool print_news(struct invocation *call, const struct run *run, FILE *for_stdout,
                       struct error *err)
{
    static const char *const streams[] = {"stdout", "stderr"};
    AUTO_JSON *report = NULL;
    if (!call->operations->logs(call, run->request.attempt_id, &report, err)) {
        return false;
    }
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        const json_t *log = json_object_get(json_object_get(report, "logs"), streams[i]);
        int64_t *offset = &call->arguments.logs_from.stream[i];
        *offset = MAX(*offset, json_integer_value(json_object_get(log, "next")));
    }
    return show_logs(report, &run->receipt, for_stdout, err);
}

bool follow_logs(const struct invocation *call, struct run *run, FILE *for_stdout,
                 struct error *err)
{
    struct invocation one = *call;
    bool ok = true;
    one.arguments.waits_for_review = false;
    one.arguments.timeout_ms = INTERVAL_MS;
    for (bool goes_on = true; ok && goes_on;) {
        ok = !may_print_more(run) || call->operations->wait(&one, NULL, run, err);
        goes_on = may_print_more(run);
        bool has_started = run_state(run) == STATE_RUNNING || !goes_on;
        ok = ok && (!has_started || print_news(&one, run, for_stdout, err));
    }
    return ok;
}
