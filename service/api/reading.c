#include "service/api/reading.h"

#include "base/os/clock.h"
#include "base/text/text.h"
#include "quarantine/verify/bundle.h"
#include "report/diff/comparison.h"
#include "report/json.h"
#include "service/hosted/policy_folder.h"
#include "service/routes.h"
#include "store/ledger/ledger.h"

#include <string.h>

#define LONGEST_WAIT_MS MINUTE_MS
#define TURN_TIMEOUT_MS (10 * SECOND_MS)

static bool read_labels(struct exchange *exchange, struct pairs *out, struct error *err)
{
    struct pairs parameters;
    if (!exchange_parameters(exchange, &parameters, err)) {
        return false;
    }
    LIST_EACH(parameter, &parameters) {
        char *value = pool_text(&exchange->pool, parameter->value);
        const char *key = strsep(&value, "=");
        if (!text_equal(parameter->key, "label")) {
            continue;
        }
        if (!value) {
            return error_set(err, ERROR_USAGE, "label is KEY=VALUE, not \"%s\"", key);
        }
        pairs_set(&exchange->pool, out, key, value);
    }
    return true;
}

/* Another project's run is no cursor: the page after it would tell that it exists, and its age. */
static bool resolve_cursor(struct exchange *exchange, const char **cursor, struct error *err)
{
    struct run_status status;
    if (!*cursor) {
        return true;
    }
    if (!gate_status(&exchange->gate, &exchange->pool, *cursor, &status, err)) {
        return false;
    }
    *cursor = pool_bytes(&exchange->pool, status.attempt_id, strcspn(status.attempt_id, "."));
    return true;
}

/* Clients know a policy as it is installed, but runs go by its `name`, or its file's in full. */
static bool resolve_policy(struct exchange *exchange, const char **name, struct error *err)
{
    struct run_filter named = {.policy = *name, .limit = 1};
    struct run_page page;
    struct error lists_nothing;
    const char *path = NULL;
    if (!*name) {
        return true;
    }
    if (!gate_list(&exchange->gate, &exchange->pool, &named, &page, err)) {
        return false;
    }
    return page.count > 0 ||
           !policy_folder_find(&exchange->pool, exchange->service->settings.policies,
                               exchange->caller.project, *name, &path, &lists_nothing) ||
           bundle_read_name(&exchange->pool, path, name, err);
}

bool api_list(struct exchange *exchange, struct error *err)
{
    static const char *const orders[] = {"newest", "oldest", NULL};
    struct run_filter filter = {
        .search = exchange_parameter(exchange, "q"),
        .state = exchange_parameter(exchange, "state"),
        .digest = exchange_parameter(exchange, "digest"),
        .policy = exchange_parameter(exchange, "policy"),
        .before = exchange_parameter(exchange, "before"),
        .limit = USUAL_PAGE,
    };
    struct run_page page;
    int order = 0;
    bool ok = read_labels(exchange, &filter.labels, err) &&
              resolve_cursor(exchange, &filter.before, err) &&
              resolve_policy(exchange, &filter.policy, err) &&
              exchange_flag(exchange, "released", &filter.was_released, err) &&
              exchange_duration(exchange, "newer_than", &filter.newer_than_ms, err) &&
              exchange_duration(exchange, "older_than", &filter.older_than_ms, err) &&
              exchange_count(exchange, "limit", LARGEST_PAGE, &filter.limit, err) &&
              choose_word("order", exchange_parameter(exchange, "order"), orders, &order, err);
    filter.starts_at_oldest = order != 0;
    return ok && gate_list(&exchange->gate, &exchange->pool, &filter, &page, err) &&
           reply_json(exchange, report_list(&page));
}

bool reply_run_after(struct exchange *exchange, const char *name, struct wait_options wait,
                     struct error *err)
{
    struct service *service = exchange->service;
    struct run_status status;
    struct run run;
    if (!gate_status(&exchange->gate, &exchange->pool, name, &status, err)) {
        return false;
    }
    const char *attempt_id = status.attempt_id;
    struct notifier *notifier = service_notifier_for(service, attempt_id);
    for (bool waits = wait_goes_on(wait, status.state, status.is_under_way); waits;) {
        uint64_t count = notifier_count(notifier);
        AUTO_POOL pool = {0};
        if (!gate_status(&exchange->gate, &pool, attempt_id, &status, err)) {
            return false;
        }
        waits = wait_goes_on(wait, status.state, status.is_under_way) &&
                service->phase != PHASE_CLOSING;
        if (waits) {
            notifier_wait(notifier, count, wait.deadline_ms);
        }
    }
    return gate_load(&exchange->gate, &exchange->pool, attempt_id, &run, err) &&
           reply_run(exchange, &run);
}

bool api_show(struct exchange *exchange, struct error *err)
{
    static const char *const goals[] = {"checked", "reviewed", NULL};
    int64_t wait_ms = 0;
    int goal = 0;
    return exchange_duration(exchange, "wait", &wait_ms, err) &&
           choose_word("goal", exchange_parameter(exchange, "until"), goals, &goal, err) &&
           reply_run_after(exchange, exchange->operand,
                           (struct wait_options){
                               clock_monotonic_ms() + MIN(wait_ms, LONGEST_WAIT_MS), goal != 0},
                           err);
}

static bool hold(struct exchange *exchange, const char *name, struct run *out, struct error *err)
{
    return gate_load_pinned(&exchange->gate, &exchange->pool, name, out, err);
}

bool api_logs(struct exchange *exchange, struct error *err)
{
    struct run run;
    return hold(exchange, exchange->operand, &run, err) && run_check_bytes_kept(&run, err) &&
           reply_json(exchange, report_logs(&exchange->gate, &run));
}

/* Escapes make text longer, but a reader that sends more than this has been taken over. */
static bool gather_text(void *context, const char *text, size_t size, struct error *err)
{
    struct buffer *all = context;
    buffer_add(all, text, size);
    return all->size <= 8 * LARGEST_SERVED_TEXT ||
           error_set(err, ERROR_SYSTEM, "the reader sent too much");
}

bool api_preview(struct exchange *exchange, struct error *err)
{
    static const char *const forms[] = {"text", "picture", NULL};
    AUTO_BUFFER text = {0};
    struct preview preview;
    struct run run;
    int form = 0;
    if (!hold(exchange, exchange->operand, &run, err) ||
        !choose_word("form", exchange_parameter(exchange, "as"), forms, &form, err)) {
        return false;
    }
    struct reading reading = {exchange_parameter(exchange, "path"),
                              form != 0 ? LARGEST_SERVED_TEXT : USUAL_CAT_LIMIT, form != 0};
    if (!reading.path) {
        return error_set(err, ERROR_USAGE, "a preview needs a path");
    }
    if (!exchange_count(exchange, "limit", LARGEST_SERVED_TEXT, &reading.limit, err) ||
        !exchange_acquire_slot(exchange, &exchange->service->helper_turns, TURN_TIMEOUT_MS, err) ||
        !gate_cat(&exchange->gate, &run, &reading, &(struct text_sink){gather_text, &text},
                  &preview, err)) {
        return false;
    }
    json_t *report = json_pack("{s:i, s:o}", "format", REPORT_FORMAT, "text",
                               json_from_text(buffer_text(&text)));
    json_object_update_new(report, report_preview(&run, reading.path, &preview));
    return reply_json(exchange, report);
}

bool api_diff(struct exchange *exchange, struct error *err)
{
    const char *against = exchange_parameter(exchange, "against");
    struct run before;
    struct run after;
    struct comparison comparison;
    int64_t limit = USUAL_DIFF_LIMIT;
    return exchange_count(exchange, "limit", LARGEST_SERVED_TEXT, &limit, err) &&
           hold(exchange, exchange->operand, &after, err) &&
           (against ? hold(exchange, against, &before, err)
                    : gate_last_released(&exchange->gate, &after, &before, err)) &&
           exchange_acquire_slot(exchange, &exchange->service->helper_turns, TURN_TIMEOUT_MS,
                                 err) &&
           gate_diff(&exchange->gate, &before, &after, limit, &comparison, err) &&
           reply_json(exchange, report_comparison(&comparison));
}
