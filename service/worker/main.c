/* holdgate-worker: does one task for the service. */
#include "base/os/environment.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "quarantine/maintenance/gc.h"
#include "quarantine/review/reverify.h"
#include "runner/helper.h"
#include "service/work/task.h"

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

static bool carry_out(const struct gate *gate, const struct task *task, const char **out_summary,
                      struct error *err)
{
    struct run run = {0};
    if (task->kind == TASK_COLLECT) {
        return collect(gate, out_summary, err);
    }
    if (task->kind == TASK_RECOVER) {
        gate_recover(gate);
        return true;
    }
    bool ok = task->kind == TASK_WORK
                  ? gate_work(gate, task->attempt_id, &run, err)
                  : gate_reverify(gate, task->attempt_id, task->policy_path, &run, err);
    *out_summary = state_names[run_state(&run)];
    return ok;
}

static struct task_result attend(struct pool *pool, const struct task *task)
{
    AUTO_STORE *store = NULL;
    struct task_result result = {0};
    struct error err;
    bool ok =
        store_open(task->store, task->kind == TASK_COLLECT ? STORE_WRITE_WHEN_FULL : STORE_WRITE,
                   &store, &err);
    if (ok) {
        struct gate gate = {pool,         store,        task->store, task->signatures,
                            task->caller, .echo_fd = -1};
        ok = carry_out(&gate, task, &result.summary, &err);
    }
    return ok ? result
              : (struct task_result){NULL, pool_text(pool, err.message),
                                     pool_text(pool, err.remedy), err.code};
}

int main(void)
{
    AUTO_POOL pool = {0};
    struct channel channel = helper_attach();
    struct task task;
    struct error err;
    environment_prepare(USUAL_OPEN_FILES);
    if (!channel_receive(&channel, &pool, &task_codec, &task, NULL, &err)) {
        return EXIT_FAILURE;
    }
    struct task_result result = attend(&pool, &task);
    return channel_send(&channel, &task_result_codec, &result, NULL, &err) ? EXIT_SUCCESS
                                                                           : EXIT_FAILURE;
}
