/* holdgate-worker: does tasks for the service, until that hangs up. */
#include "base/os/environment.h"
#include "base/os/interrupt.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "quarantine/maintenance/doctor.h"
#include "quarantine/maintenance/gc.h"
#include "quarantine/release/publish.h"
#include "quarantine/review/recheck.h"
#include "quarantine/review/reverify.h"
#include "report/attest/attester.h"
#include "runner/helper.h"
#include "service/work/task.h"
#include "store/blobs/blobs.h"

#include <malloc.h>
#include <stdlib.h>

/* Of several nodes, one collects at a time. Each still has a cache of its own. */
static bool collect(const struct gate *gate, const char **out_summary, struct error *err)
{
    AUTO_LEASE lease = {0};
    struct collection collection = {0};
    blobs_trim_cache(gate->store);
    if (gate->store->is_shared && !lease_take(gate->store->ledger, "gc", &lease, err)) {
        return err->code == ERROR_REFUSED;
    }
    if (!gc_collect(gate, &collection, err)) {
        return false;
    }
    size_t count = collection.expired.count;
    *out_summary = pool_format(gate->pool, "%zu attempt%s expired, %s deleted", count,
                               text_plural(count), size_format(collection.bytes).text);
    return true;
}

static bool work(const struct gate *gate, const struct channel *channel, struct work_kinds takes,
                 const char **out_state, struct error *err)
{
    struct claim claim;
    struct run run = {0};
    bool ok = queue_claim(gate->store->ledger, gate->pool, takes, &claim, err);
    if (ok && claim.lease.name) {
        struct task_result claimed = {claim.lease.name, claim.is_large};
        ok = channel_send(channel, &task_result_codec, &claimed, NULL, err) &&
             gate_work(gate, &claim, &run, err);
        *out_state = state_names[run_state(&run)];
    }
    lease_end(&claim.lease);
    return ok;
}

static bool carry_out(const struct gate *gate, const struct channel *channel,
                      const struct task *task, const char **out_summary, struct error *err)
{
    switch (task->kind) {
    case TASK_WORK:
        return work(gate, channel, task->takes, out_summary, err);
    case TASK_REVERIFY:
        return gate_reverify(gate, task->attempt_id, task->policy_path, &(struct run){0}, err);
    case TASK_RECHECK:
        return gate_recheck(gate, task->attempt_id, task->signatures_sha256, out_summary, err);
    case TASK_PUBLISH:
        return gate_publish(gate, task->attempt_id, task->target, false, &(struct run){0}, err);
    case TASK_RECALL:
        return gate_recall_publications(gate, task->attempt_id, &(struct run){0}, err);
    case TASK_COLLECT:
        return collect(gate, out_summary, err);
    case TASK_TRY_SANDBOX:
        return doctor_check_sandbox(gate, err);
    case TASK_RECOVER:
        gate_recover(gate);
    }
    return true;
}

static bool open_store(const struct task *task, struct store **store, struct error *err)
{
    struct store_address address;
    return *store ||
           (store_address_read(task->store, &address, err) &&
            store_open(&address, task->kind == TASK_COLLECT ? STORE_WRITE_WHEN_FULL : STORE_WRITE,
                       store, err));
}

static bool attend(const struct channel *channel, struct store **store)
{
    AUTO_POOL pool = {0};
    struct task task;
    struct task_result result = {0};
    struct error err;
    if (!channel_receive(channel, &pool, &task_codec, &task, NULL, &err)) {
        return false;
    }
    interrupt_clear(); /* a cancel that came too late for the last run is not for this one */
    bool ok = open_store(&task, store, &err);
    if (ok) {
        struct gate gate = {&pool,         *store,      task.store,   task.signatures,
                            task.policies, task.caller, .echo_fd = -1};
        gate.attester = attester_for(task.signing_key, task.signer, NULL);
        ok = carry_out(&gate, channel, &task, &result.summary, &err);
        store_release_idle(*store);
    }
    if (!ok) {
        result = (struct task_result){.message = err.message, err.remedy, err.code, err.errnum};
    }
    return channel_send(channel, &task_result_codec, &result, NULL, &(struct error){0});
}

int main(void)
{
    AUTO_STORE *store = NULL;
    struct channel channel = helper_attach();
    environment_prepare(USUAL_OPEN_FILES);
    while (attend(&channel, &store)) {
        malloc_trim((size_t)MIB);
    }
    return EXIT_SUCCESS;
}
