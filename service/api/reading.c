#include "service/api/reading.h"

#include "base/os/clock.h"
#include "base/text/text.h"
#include "quarantine/verify/bundle.h"
#include "report/json.h"
#include "service/hosted/policy_folder.h"
#include "service/routes.h"
#include "store/ledger/ledger.h"

#include <string.h>

#define HANG_UP_SEEN_MS 200
#define QUEUE_SEEN_MS (SECOND_MS / 5)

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
        .run_id = exchange_parameter(exchange, "run_id"),
        .search = exchange_parameter(exchange, "q"),
        .contains = exchange_parameter(exchange, "contains"),
        .built_on = exchange_parameter(exchange, "from"),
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
              exchange_flag(exchange, "deferred", &filter.is_deferred, err) &&
              exchange_duration(exchange, "newer_than", &filter.newer_than_ms, err) &&
              exchange_duration(exchange, "older_than", &filter.older_than_ms, err) &&
              exchange_count(exchange, "limit", LARGEST_PAGE, &filter.limit, err) &&
              choose_word("order", exchange_parameter(exchange, "order"), orders, &order, err);
    filter.starts_at_oldest = order != 0;
    return ok && gate_list(&exchange->gate, &exchange->pool, &filter, &page, err) &&
           reply_json(exchange, report_list(&page));
}

/* It has no connection to the store meanwhile, and ends early for a client that has gone. */
static bool await_change(struct exchange *exchange, struct notifier *notifier, uint64_t count,
                         int64_t deadline_ms, struct error *err)
{
    struct stores *stores = &exchange->service->stores;
    stores_give_back(stores, exchange->gate.store);
    exchange->gate.store = NULL;
    while (notifier_count(notifier) == count && clock_ms_until(deadline_ms) > 0) {
        if (exchange_has_hung_up(exchange)) {
            return error_set(err, ERROR_CANCELLED, "the client has hung up");
        }
        notifier_wait(notifier, count, MIN(deadline_ms, clock_monotonic_ms() + HANG_UP_SEEN_MS));
    }
    return stores_take(stores, &exchange->gate.store, err);
}

bool await_run(struct exchange *exchange, const char *name, struct wait_options wait,
               struct run *out, struct error *err)
{
    struct service *service = exchange->service;
    struct run_status status;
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
        /* A run that has been published leaves the queue with no record, so no other node hears. */
        int64_t until_ms = state_has_ended(status.state) && status.is_under_way
                               ? MIN(wait.deadline_ms, clock_monotonic_ms() + QUEUE_SEEN_MS)
                               : wait.deadline_ms;
        if (waits && !await_change(exchange, notifier, count, until_ms, err)) {
            return false;
        }
    }
    return gate_load(&exchange->gate, &exchange->pool, attempt_id, out, err);
}

bool reply_run_after(struct exchange *exchange, const char *name, struct wait_options wait,
                     struct error *err)
{
    struct run run;
    return await_run(exchange, name, wait, &run, err) && reply_run(exchange, &run);
}

static bool read_offset(const struct exchange *exchange, const char *name, int64_t *out,
                        struct error *err)
{
    const char *text = exchange_parameter(exchange, name);
    return !text || count_parse(text, out) ||
           error_set(err, ERROR_USAGE, "%s takes a number, not \"%.100s\"", name, text);
}

bool api_show(struct exchange *exchange, struct error *err)
{
    static const char *const goals[] = {"checked", "reviewed", NULL};
    int64_t wait_ms = 0;
    int goal = 0;
    return exchange_duration(exchange, "wait", &wait_ms, err) &&
           read_offset(exchange, "offset", &exchange->form.offset, err) &&
           exchange_count(exchange, "limit", INT32_MAX, &exchange->form.limit, err) &&
           choose_word("goal", exchange_parameter(exchange, "until"), goals, &goal, err) &&
           reply_run_after(exchange, exchange->operand,
                           (struct wait_options){
                               clock_monotonic_ms() + MIN(wait_ms, LONGEST_WAIT_MS), goal != 0},
                           err);
}

bool api_logs(struct exchange *exchange, struct error *err)
{
    struct log_offsets from = {0};
    struct run run;
    return read_offset(exchange, "stdout_from", &from.stream[0], err) &&
           read_offset(exchange, "stderr_from", &from.stream[1], err) &&
           gate_load_pinned(&exchange->gate, &exchange->pool, exchange->operand, &run, err) &&
           run_check_bytes_kept(&run, err) &&
           reply_json(exchange, report_logs(&exchange->gate, &run, from));
}
