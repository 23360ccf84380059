#include "verifiers/inspector.h"

#include "base/os/clock.h"
#include "base/os/interrupt.h"
#include "base/os/progress.h"
#include "verifiers/conversation.h"
#include "verifiers/signatures.h"

#include <poll.h>
#include <string.h>
#include <unistd.h>

void inspector_stop(struct inspector *inspector)
{
    loader_stop(&inspector->link);
    inspector->is_started = false;
}

static void ask_for_worker(struct inspector *inspector)
{
    struct engine_wish wish = inspector->wish;
    wish.signatures = inspector->recalled ? NULL : wish.signatures;
    loader_ask_for_worker(&inspector->link, &wish, &inspector->failure);
    if (!inspector->recalled) {
        inspector->fingerprint = inspector->link.fingerprint;
    }
}

void inspector_start(struct inspector *inspector, struct pool *pool, const struct engine_wish *wish,
                     const struct reuse_scope *scope)
{
    inspector->wish = *wish;
    inspector->is_started = true;
    inspector->recalled = NULL;
    if (wish->signatures && scope->store) {
        struct signature_info *recalled = POOL_NEW(pool, struct signature_info);
        inspector->fingerprint = signatures_fingerprint(wish->signatures);
        if (!loader_is_on_loan(wish->store_path, &inspector->fingerprint) &&
            reuse_recall_signatures(scope, pool, &inspector->fingerprint, recalled)) {
            inspector->recalled = recalled;
        }
    }
    ask_for_worker(inspector);
}

/* How one try at an inspection ends. */
enum ending {
    ENDING_DONE,
    ENDING_NEEDS_ENGINE,
    ENDING_WORKER_FAILED,
    ENDING_WE_FAILED,
};

/* Signatures that are missing, or that changed under us, have no identity to go by. */
static bool may_reuse(const struct inspector *inspector, const struct reuse_scope *scope,
                      const struct greeting *worker)
{
    const char *folder = inspector->wish.signatures;
    if (!scope->store || !folder) {
        return scope->store != NULL;
    }
    struct digest now = signatures_fingerprint(folder);
    return digest_is_set(&worker->signatures.identity) &&
           digest_equal(&now, &inspector->fingerprint);
}

/* Returns the artifacts that have yet to be checked. */
static struct indexes take_reusable(struct pool *pool, const struct artifacts *artifacts,
                                    const struct cache_entries *keys, struct file_result *results)
{
    struct indexes rest = {0};
    for (size_t i = 0; i < artifacts->count; i++) {
        const char *kept = i < keys->count ? keys->items[i].value : NULL;
        struct file_result result;
        struct error same_as_none;
        if (!artifact_has_bytes(&artifacts->items[i])) {
            continue;
        }
        if (kept &&
            codec_load(pool, &file_result_codec, kept, strlen(kept), &result, &same_as_none) &&
            result.reused_from && result_vet(&artifacts->items[i], &result, &same_as_none)) {
            results[i] = result;
        } else {
            LIST_ADD(pool, &rest, i);
        }
    }
    return rest;
}

/* The time that it takes is not the worker's. */
static bool do_chore(struct inspector *inspector, struct inspection_order *order, struct error *err)
{
    chore *meanwhile = order->meanwhile;
    int64_t began_ms = clock_monotonic_ms();
    order->meanwhile = NULL;
    bool ok = !meanwhile || meanwhile(order->context, err);
    inspector->link.worker.deadline_ms += clock_monotonic_ms() - began_ms;
    return ok;
}

static enum ending hand_over(struct inspector *inspector, const struct conversation *talk,
                             struct inspection_order *order, const struct indexes *files,
                             struct inspection *out)
{
    /* A borrowed worker's limit is not ours, and descriptors on their way count against ours. */
    size_t step = (size_t)MAX(MIN(out->worker.most_files, sysconf(_SC_OPEN_MAX) / 2), 1);
    for (size_t first = 0; first < files->count; first += step) {
        struct indexes group = {files->items + first, MIN(step, files->count - first)};
        bool is_our_fault = false;
        if (!conversation_send(talk, order->blobs, &group, &is_our_fault)) {
            return is_our_fault ? ENDING_WE_FAILED : ENDING_WORKER_FAILED;
        }
        if (!do_chore(inspector, order, talk->failure)) {
            return ENDING_WE_FAILED;
        }
        if (!conversation_receive(talk, &group, out->files)) {
            return ENDING_WORKER_FAILED;
        }
    }
    return ENDING_DONE;
}

static enum ending check_files(struct inspector *inspector, const struct conversation *talk,
                               struct inspection_order *order, struct inspection *out)
{
    const struct reuse_scope *scope = &order->scope;
    struct pool *pool = talk->pool;
    struct cache_entries keys = {0};
    bool reuses = may_reuse(inspector, scope, &out->worker);
    if (reuses) {
        keys = reuse_keys(scope, pool, &out->worker, talk->plan, &out->tree);
        cache_get(scope->store, pool, &keys);
    }
    struct indexes rest = take_reusable(pool, &talk->plan->artifacts, &keys, out->files);
    if (inspector->recalled && (rest.count > 0 || !reuses)) {
        return ENDING_NEEDS_ENGINE;
    }
    enum ending ending = hand_over(inspector, talk, order, &rest, out);
    if (ending != ENDING_DONE) {
        return ending;
    }
    for (size_t i = 0; reuses && i < rest.count; i++) {
        reuse_note_result(scope, pool, &keys.items[rest.items[i]].key, out->files[rest.items[i]],
                          &out->to_keep);
    }
    if (reuses && inspector->wish.signatures && !inspector->recalled) {
        reuse_note_signatures(scope, pool, &inspector->fingerprint, &out->worker.signatures,
                              &out->to_keep);
    }
    return ENDING_DONE;
}

static enum ending try_worker(struct inspector *inspector, struct pool *pool,
                              struct inspection_order *order, struct inspection *out)
{
    struct loader_link *link = &inspector->link;
    struct conversation talk = {&link->worker, pool, &order->plan, &inspector->failure};
    *out = (struct inspection){
        .files = pool_array(pool, order->plan.artifacts.count, sizeof(*out->files))};
    link->worker.deadline_ms = clock_monotonic_ms() + order->timeout_ms;
    PROGRESS_SCOPE;
    progress_at(inspector->wish.signatures && !inspector->recalled ? "loading signatures"
                                                                   : "checking",
                NULL);
    bool is_loading =
        link->has_worker && poll(&(struct pollfd){link->worker.fd, POLLIN}, 1, 0) == 0;
    if (is_loading && !do_chore(inspector, order, talk.failure)) {
        return ENDING_WE_FAILED;
    }
    if (!link->has_worker ||
        !channel_receive(talk.channel, pool, &greeting_codec, &out->worker, NULL, talk.failure)) {
        return ENDING_WORKER_FAILED;
    }
    link->has_been_greeted = true;
    progress_at("checking", NULL);
    if (out->worker.unconfined) {
        findings_add(pool, &out->failure, RULE_CHECK_UNCONFINED, NULL,
                     pool_format(pool, "nothing was parsed: %s", out->worker.unconfined));
        return ENDING_DONE;
    }
    if (inspector->recalled) {
        out->worker.signatures = *inspector->recalled;
    }
    return conversation_survey(&talk, &out->tree) ? check_files(inspector, &talk, order, out)
                                                  : ENDING_WORKER_FAILED;
}

bool inspector_run(struct inspector *inspector, struct pool *pool, struct inspection_order *order,
                   struct inspection *out, struct error *err)
{
    enum ending ending = try_worker(inspector, pool, order, out);
    struct helper_failure failure;
    if (ending == ENDING_WE_FAILED) {
        *err = inspector->failure;
        return false;
    }
    /* Even a run that is being cancelled keeps what it has. */
    if ((ending != ENDING_NEEDS_ENGINE && !do_chore(inspector, order, err)) ||
        !interrupt_check(err)) {
        return false;
    }
    if (ending == ENDING_DONE) {
        loader_dismiss_worker(&inspector->link);
        return true;
    }
    if (ending == ENDING_NEEDS_ENGINE) {
        inspector->recalled = NULL;
    } else if (loader_diagnose(&inspector->link, pool, &inspector->failure, &failure)) {
        findings_add(pool, &out->failure, failure.rule, NULL, failure.message);
        return true;
    } else {
        inspector->wish.store_path = NULL; /* the service has gone, so we load for ourselves */
    }
    ask_for_worker(inspector);
    return inspector_run(inspector, pool, order, out, err);
}
