/* Showing how two runs differ. */
#include "report/diff/comparison.h"
#include "report/json.h"
#include "service/api/reading.h"
#include "service/routes.h"

bool api_diff(struct exchange *exchange, struct error *err)
{
    const char *against = exchange_parameter(exchange, "against");
    struct run before;
    struct run after;
    struct comparison comparison;
    int64_t limit = USUAL_DIFF_LIMIT;
    return exchange_count(exchange, "limit", LARGEST_SERVED_TEXT, &limit, err) &&
           gate_load_pinned(&exchange->gate, &exchange->pool, exchange->operand, &after, err) &&
           (against ? gate_load_pinned(&exchange->gate, &exchange->pool, against, &before, err)
                    : gate_last_released(&exchange->gate, &after, &before, err)) &&
           exchange_acquire_slot(exchange, &exchange->service->helper_turns, TURN_TIMEOUT_MS,
                                 err) &&
           gate_diff(&exchange->gate, &before, &after, limit, &comparison, err) &&
           reply_json(exchange, report_comparison(&comparison));
}
