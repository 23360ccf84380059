#include "service/work/workers.h"

#include "base/os/clock.h"
#include "base/text/text.h"
#include "report/json.h"
#include "runner/helper.h"
#include "service/log.h"
#include "service/work/engines.h"
#include "service/work/rechecker.h"

#include <poll.h>
#include <unistd.h>

#define RECOVER_EVERY_MS (30 * SECOND_MS)

struct dispatcher {
    struct service *service;
    pthread_mutex_t looking; /* one idle thread watches the queue, and the others wait here */
    struct work_kinds takes;
    atomic_int large_at_work;
};

static bool receive(struct helper *worker, struct pool *pool, struct task_result *out,
                    struct error *err)
{
    if (!channel_receive(&worker->channel, pool, &task_result_codec, out, NULL, err)) {
        return error_set(err, ERROR_SYSTEM, "%s",
                         helper_diagnose(worker, pool, "the worker", err).message);
    }
    if (out->message) {
        error_record(err, out->code, "%s", out->message);
        err->errnum = (int)out->errnum;
        return error_advise(err, "%s", out->remedy ? out->remedy : "");
    }
    return true;
}

/* Starts the worker if need be, and waits for its first answer. */
static bool ask(const struct service *service, struct helper *worker, struct pool *pool,
                struct task task, struct task_result *out, struct error *err)
{
    task.store = service->stores.address.folder;
    task.policies = service->settings.policies;
    task.signatures = service->settings.signatures;
    task.signing_key = service->settings.signing_key;
    task.signer = service->settings.signer;
    /* Jobs take their declared secrets from our environment, and the worker the store's address. */
    if (worker->pid == 0 && !helper_start(worker, "holdgate-worker", environ, err)) {
        return false;
    }
    channel_send(&worker->channel, &task_codec, &task, NULL, err); /* or no answer comes */
    return receive(worker, pool, out, err);
}

static void announce(struct service *service, const char *attempt_id)
{
    notifier_signal(&service->news);
    if (attempt_id) {
        notifier_signal(service_notifier_for(service, attempt_id));
    }
}

bool worker_run_task(struct service *service, struct pool *pool, struct task task,
                     const char **out_summary, struct error *err)
{
    AUTO_HELPER worker = {0};
    struct task_result result = {0};
    bool ok = ask(service, &worker, pool, task, &result, err);
    announce(service, task.attempt_id);
    *out_summary = result.summary;
    return ok;
}

/* One place is kept from large runs, so that small ones go on moving. */
static bool try_to_claim(struct dispatcher *self, struct helper *worker, struct pool *pool,
                         struct task_result *out)
{
    struct service *service = self->service;
    struct task task = {TASK_WORK, .takes = self->takes};
    struct error err;
    task.takes.large = self->large_at_work < MAX(service->settings.workers - 1, 1);
    engines_refresh(service->engines);
    if (!ask(service, worker, pool, task, out, &err)) {
        log_error(LEVEL_ERROR, "queue_unreadable", &err);
        helper_stop(worker);
        poll(NULL, 0, SECOND_MS);
        return false;
    }
    self->large_at_work += out->is_large;
    return out->summary != NULL;
}

/* Returns with the claim counted in `runs_at_work`. */
static struct task_result await_claim(struct dispatcher *self, struct helper *worker,
                                      struct pool *pool)
{
    struct service *service = self->service;
    struct task_result claim;
    for (;; pool_free(pool)) {
        uint64_t count = notifier_count(&service->news);
        /* Counted before the phase is read, so that a drain either sees us or is seen. */
        service->claims_under_way++;
        bool has_claim = service->phase == PHASE_OPEN && try_to_claim(self, worker, pool, &claim);
        service->runs_at_work += has_claim;
        service->claims_under_way--;
        if (has_claim) {
            return claim;
        }
        notifier_wait(&service->news, count, clock_monotonic_ms() + SECOND_MS);
    }
}

static void see_through(struct helper *worker, struct pool *pool, const char *attempt_id)
{
    struct task_result result;
    struct error err;
    int64_t began_ms = clock_monotonic_ms();
    if (receive(worker, pool, &result, &err)) {
        log_event(LEVEL_INFO, "run_ended",
                  json_pack("{s:s, s:s, s:I}", "attempt_id", attempt_id, "state", result.summary,
                            "ms", (json_int_t)(clock_monotonic_ms() - began_ms)));
    } else {
        error_record_context(&err, "attempt %s stays in the queue", attempt_id);
        log_error(LEVEL_ERROR, "run_postponed", &err);
        helper_stop(worker);
    }
}

/* It outlasts a drain, since its worker and the loaders that it has started would die with it. */
static void *work_through_queue(void *context)
{
    struct dispatcher *self = context;
    struct helper worker = {0};
    for (;;) {
        AUTO_POOL pool = {0};
        pthread_mutex_lock(&self->looking);
        struct task_result claim = await_claim(self, &worker, &pool);
        pthread_mutex_unlock(&self->looking);
        see_through(&worker, &pool, claim.summary);
        self->large_at_work -= claim.is_large;
        self->service->runs_at_work--;
        announce(self->service, claim.summary);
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
    for (uint64_t requested = 0; service->phase == PHASE_OPEN;) {
        uint64_t count = notifier_count(&service->has_garbage);
        tidy(service, TASK_RECOVER);
        if (clock_ms_until(collect_at_ms) == 0 || count != requested) {
            tidy(service, TASK_COLLECT);
            collect_at_ms = every_ms > 0 ? clock_monotonic_ms() + every_ms : NO_DEADLINE;
        }
        requested = count;
        notifier_wait(&service->has_garbage, count,
                      MIN(clock_monotonic_ms() + RECOVER_EVERY_MS, collect_at_ms));
    }
    return NULL;
}

/* Alone, a node that cannot run jobs blocks them, and says why. Among others it leaves them be. */
static struct work_kinds choose_work(struct service *service)
{
    AUTO_POOL pool = {0};
    const char *wanted = service->settings.work ? service->settings.work : "all";
    struct work_kinds takes = {text_is_one_of(wanted, "all jobs"),
                               text_is_one_of(wanted, "all checks")};
    struct error err;
    if (takes.jobs && service->stores.address.ledger &&
        !worker_run_task(service, &pool, (struct task){TASK_TRY_SANDBOX}, &(const char *){NULL},
                         &err)) {
        log_error(LEVEL_WARNING, "takes_no_jobs", &err);
        takes.jobs = false;
    }
    return takes;
}

bool workers_start(struct service *service, struct error *err)
{
    struct dispatcher *dispatcher = POOL_NEW(&service->pool, struct dispatcher);
    *dispatcher = (struct dispatcher){service, PTHREAD_MUTEX_INITIALIZER, choose_work(service)};
    bool takes_any = dispatcher->takes.jobs || dispatcher->takes.checks;
    bool ok = service_spawn(keep_store_tidy, service, err) &&
              (!dispatcher->takes.checks || rechecker_start(service, err));
    for (int64_t i = 0; ok && takes_any && i < service->settings.workers; i++) {
        ok = service_spawn(work_through_queue, dispatcher, err);
    }
    return ok;
}
