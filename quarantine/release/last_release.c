#include "quarantine/release/last_release.h"

#include "store/ledger/ledger.h"

bool gate_last_released(const struct gate *gate, const struct run *run, struct run *out,
                        struct error *err)
{
    const struct request *request = &run->request;
    struct run_filter filter = {request_project(request), .policy = request->policy.name,
                                .was_released = true, .before = request->run_id, .limit = 1};
    struct run_page page;
    if (!gate_list(gate, gate->pool, &filter, &page, err)) {
        return false;
    }
    if (page.count == 0) {
        error_record(err, ERROR_NOT_FOUND, "no earlier run of the policy \"%s\" has been released",
                     request->policy.name);
    } else if (!gate_load_pinned(gate, gate->pool, page.items[0].attempt_id, out, err)) {
        return false;
    } else if (run_state(out) != STATE_ARTIFACT_REJECTED) {
        return true;
    } else {
        /* What it was rejected for would not show as a change. */
        error_record(err, ERROR_NOT_FOUND, "the last release, %s, has since been rejected",
                     out->request.run_id);
    }
    return error_advise(err, "name both runs: `holdgate diff OLD NEW`");
}
