/* The run that a new one is held against. */
#include "quarantine/reading/comparison.h"

#include "base/text/text.h"
#include "store/ledger.h"

enum {
    PAGE_SIZE = 200
};

static bool was_released(struct store *store, const char *attempt_id, bool *out, struct error *err)
{
    AUTO_POOL pool = {0};
    struct run run;
    if (!ledger_load(store, &pool, attempt_id, &run, err)) {
        return false;
    }
    *out = false;
    LIST_EACH(outcome, &run.outcomes) {
        *out |= outcome->destination && outcome->decision != DECISION_ROLLBACK;
    }
    return true;
}

bool gate_last_released(const struct gate *gate, const struct run *run, struct run *out,
                        struct error *err)
{
    const struct request *request = &run->request;
    struct run_filter filter = {.limit = PAGE_SIZE};
    do {
        AUTO_POOL pool = {0};
        struct run_page page;
        if (!ledger_list(gate->store, &pool, &filter, &page, err)) {
            return false;
        }
        LIST_EACH(other, &page) {
            bool is_found = false;
            if (text_equal(other->policy, request->policy.name) &&
                !text_equal(other->run_id, request->run_id) &&
                !was_released(gate->store, other->attempt_id, &is_found, err)) {
                return false;
            }
            if (is_found) {
                return ledger_load(gate->store, gate->pool, other->attempt_id, out, err);
            }
        }
        filter.before = pool_text(gate->pool, page.next);
    } while (filter.before);
    error_record(err, ERROR_NOT_FOUND, "no other run of the policy \"%s\" has been released",
                 request->policy.name);
    return error_advise(err, "name both runs: `holdgate diff OLD NEW`");
}
