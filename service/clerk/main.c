/* holdgate-clerk: does one errand for the service. */
#include "base/os/environment.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "quarantine/maintenance/gc.h"
#include "quarantine/review/reverify.h"
#include "runner/helper.h"
#include "service/work/errand.h"

#include <stdlib.h>

static bool collect(const struct gate *gate, const char **out_summary, struct error *err)
{
    struct collection collection = {0};
    if (!gc_collect(gate, &collection, err)) {
        return false;
    }
    size_t count = collection.expired.count;
    *out_summary = pool_format(gate->pool, "%zu attempt%s expired, %s deleted", count,
                               text_plural(count), size_format(collection.bytes).text);
    return true;
}

static bool carry_out(const struct gate *gate, const struct errand *errand,
                      const char **out_summary, struct error *err)
{
    struct run run = {0};
    if (errand->kind == ERRAND_COLLECT) {
        return collect(gate, out_summary, err);
    }
    if (errand->kind == ERRAND_SETTLE) {
        gate_settle(gate);
        return true;
    }
    bool ok = errand->kind == ERRAND_WORK
                  ? gate_work(gate, errand->attempt_id, &run, err)
                  : gate_reverify(gate, errand->attempt_id, errand->policy_path, &run, err);
    *out_summary = state_names[run_state(&run)];
    return ok;
}

static struct errand_result attend(struct pool *pool, const struct errand *errand)
{
    AUTO_STORE *store = NULL;
    struct errand_result result = {0};
    struct error err;
    bool ok = (errand->kind == ERRAND_COLLECT ? store_open_to_tidy : store_open)(errand->store,
                                                                                 &store, &err);
    if (ok) {
        store->project = errand->project;
        struct gate gate = {pool,          store,        errand->store, errand->signatures,
                            errand->actor, .echo_fd = -1};
        ok = carry_out(&gate, errand, &result.summary, &err);
    }
    return ok ? result
              : (struct errand_result){NULL, pool_text(pool, err.message),
                                       pool_text(pool, err.remedy), err.code};
}

int main(void)
{
    AUTO_POOL pool = {0};
    struct channel channel = helper_attach();
    struct errand errand;
    struct error err;
    environment_settle(USUAL_OPEN_FILES);
    if (!channel_receive(&channel, &pool, &errand_codec, &errand, NULL, &err)) {
        return EXIT_FAILURE;
    }
    struct errand_result result = attend(&pool, &errand);
    return channel_send(&channel, &errand_result_codec, &result, NULL, &err) ? EXIT_SUCCESS
                                                                             : EXIT_FAILURE;
}
