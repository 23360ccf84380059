#include "service/work/workers.h"

#include "base/os/clock.h"
#include "base/text/text.h"
#include "runner/helper.h"
#include "service/log.h"
#include "service/work/engines.h"
#include "store/ledger/lease.h"
#include "store/ledger/queue.h"

#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#define RECOVER_EVERY_MS (30 * SECOND_MS)
#define RETRY_AFTER_MS (5 * SECOND_MS)
enum {
    MOST_CLAIMS = 1024
};

/* An attempt that a thread is at work on, or that is left for now because its worker failed. */
struct claim {
    char attempt_id[64];
    int64_t until_ms;
};

struct dispatcher {
    struct service *service;
    pthread_mutex_t lock;
    struct claim claims[MOST_CLAIMS];
};

bool worker_run_task(struct service *service, struct pool *pool, struct task task,
                     const char **out_summary, struct error *err)
{
    AUTO_HELPER worker = {0};
    struct task_result result;
    task.store = service->stores.location;
    task.signatures = service->settings.signatures;
    /* Jobs take their declared secrets from our environment. */
    if (!helper_start(&worker, "holdgate-worker", environ, err)) {
        return false;
    }
    bool has_answered =
        channel_send(&worker.channel, &task_codec, &task, NULL, err) &&
        channel_receive(&worker.channel, pool, &task_result_codec, &result, NULL, err);
    notifier_signal(&service->news);
    if (task.attempt_id) {
        notifier_signal(service_notifier_for(service, task.attempt_id));
    }
    if (!has_answered) {
        return error_set(err, ERROR_SYSTEM, "%s",
                         helper_diagnose(&worker, pool, "the worker", err).message);
    }
    if (result.message) {
        error_record(err, result.code, "%s", result.message);
        return error_advise(err, "%s", result.remedy ? result.remedy : "");
    }
    *out_summary = result.summary;
    return true;
}

static struct claim *try_to_claim(struct dispatcher *dispatcher, const char *attempt_id)
{
    struct claim *vacant = NULL;
    int64_t now_ms = clock_monotonic_ms();
    for (struct claim *claim = dispatcher->claims; claim < dispatcher->claims + MOST_CLAIMS;
         claim++) {
        if (claim->until_ms <= now_ms) {
            vacant = claim;
        } else if (text_equal(claim->attempt_id, attempt_id)) {
            return NULL;
        }
    }
    if (vacant) {
        snprintf(vacant->attempt_id, sizeof(vacant->attempt_id), "%s", attempt_id);
        vacant->until_ms = NO_DEADLINE;
    }
    return vacant;
}

/* The one that has waited longest, of those that nobody has. */
static struct claim *claim_next(struct dispatcher *dispatcher, const struct store *store)
{
    AUTO_POOL pool = {0};
    struct texts waiting = {0};
    struct claim *claim = NULL;
    struct error err;
    pthread_mutex_lock(&dispatcher->lock);
    if (!queue_list(store->ledger, &pool, MOST_CLAIMS, &waiting, &err)) {
        log_error(LEVEL_ERROR, "queue_unreadable", &err);
    }
    for (size_t i = 0; !claim && i < waiting.count; i++) {
        claim = lease_is_held(store->ledger, waiting.items[i])
                    ? NULL
                    : try_to_claim(dispatcher, waiting.items[i]);
    }
    pthread_mutex_unlock(&dispatcher->lock);
    return claim;
}

static void work_on(struct dispatcher *dispatcher, struct claim *claim)
{
    AUTO_POOL pool = {0};
    const char *state = NULL;
    struct error err;
    int64_t began_ms = clock_monotonic_ms();
    engines_refresh(dispatcher->service->engines);
    bool ok = worker_run_task(dispatcher->service, &pool,
                              (struct task){TASK_WORK, claim->attempt_id}, &state, &err);
    if (ok) {
        log_event(LEVEL_INFO, "run_ended",
                  json_pack("{s:s, s:s, s:I}", "attempt_id", claim->attempt_id, "state", state,
                            "ms", (json_int_t)(clock_monotonic_ms() - began_ms)));
    } else {
        error_record_context(&err, "attempt %s stays in the queue", claim->attempt_id);
        log_error(LEVEL_ERROR, "run_postponed", &err);
    }
    pthread_mutex_lock(&dispatcher->lock);
    claim->until_ms = ok ? 0 : clock_monotonic_ms() + RETRY_AFTER_MS;
    pthread_mutex_unlock(&dispatcher->lock);
}

static bool take_one(struct dispatcher *dispatcher)
{
    struct service *service = dispatcher->service;
    struct store *store = NULL;
    struct error err;
    if (!stores_take(&service->stores, &store, &err)) {
        log_error(LEVEL_ERROR, "queue_unreadable", &err);
        return false;
    }
    struct claim *claim = claim_next(dispatcher, store);
    stores_give_back(&service->stores, store);
    if (claim) {
        /* Counted before the phase is read, so that a drain either sees us or is seen. */
        service->runs_at_work++;
        if (service->phase == PHASE_OPEN) {
            work_on(dispatcher, claim);
        }
        service->runs_at_work--;
    }
    return claim != NULL;
}

/* It outlasts a drain, since the loaders that it has started would die with it. */
static void *work_through_queue(void *context)
{
    struct dispatcher *dispatcher = context;
    struct service *service = dispatcher->service;
    for (;;) {
        uint64_t count = notifier_count(&service->news);
        if (service->phase != PHASE_OPEN || !take_one(dispatcher)) {
            notifier_wait(&service->news, count, clock_monotonic_ms() + SECOND_MS);
        }
    }
    return NULL;
}

static void tidy(struct service *service, enum task_kind kind)
{
    AUTO_POOL pool = {0};
    const char *summary = NULL;
    struct error err;
    if (!worker_run_task(service, &pool, (struct task){kind, .caller.actor = "service"}, &summary,
                         &err)) {
        log_error(LEVEL_ERROR, "upkeep_failed", &err);
    } else if (summary) {
        log_event(LEVEL_INFO, "collected", json_pack("{s:s}", "message", summary));
    }
}

static void *keep_store_tidy(void *context)
{
    struct service *service = context;
    int64_t every_ms = service->settings.gc_every_ms;
    /* Soon after a start, or a service that is restarted often would never collect. */
    int64_t collect_at_ms =
        every_ms > 0 ? clock_monotonic_ms() + MIN(every_ms, MINUTE_MS) : NO_DEADLINE;
    while (service->phase == PHASE_OPEN) {
        tidy(service, TASK_RECOVER);
        if (clock_ms_until(collect_at_ms) == 0) {
            tidy(service, TASK_COLLECT);
            collect_at_ms = clock_monotonic_ms() + every_ms;
        }
        poll(NULL, 0, MIN((int)RECOVER_EVERY_MS, clock_ms_until(collect_at_ms)));
    }
    return NULL;
}

bool workers_start(struct service *service, struct error *err)
{
    struct dispatcher *dispatcher = POOL_NEW(&service->pool, struct dispatcher);
    dispatcher->service = service;
    pthread_mutex_init(&dispatcher->lock, NULL);
    bool ok = service_spawn(keep_store_tidy, service, err);
    for (int64_t i = 0; ok && i < service->settings.workers; i++) {
        ok = service_spawn(work_through_queue, dispatcher, err);
    }
    return ok;
}
