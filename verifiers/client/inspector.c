#include "verifiers/client/inspector.h"

#include "base/os/clock.h"
#include "base/os/interrupt.h"
#include "base/os/progress.h"
#include "verifiers/client/conversation.h"
#include "verifiers/client/scout.h"
#include "verifiers/client/signatures.h"

#include <poll.h>
#include <string.h>

void inspector_stop(struct inspector *inspector)
{
    loader_stop(&inspector->link);
    inspector->is_started = false;
    inspector->session = NULL;
}

static void ask_for_worker(struct inspector *inspector)
{
    struct engine_config config = inspector->config;
    config.signatures = inspector->recalled ? NULL : config.signatures;
    config.defers_windows = !inspector->needs_every_signature;
    loader_ask_for_worker(&inspector->link, &config, &inspector->failure);
    if (!inspector->recalled) {
        inspector->fingerprint = inspector->link.fingerprint;
    }
}

void inspector_start(struct inspector *inspector, struct pool *pool,
                     const struct engine_config *config, const struct reuse_scope *scope)
{
    inspector->config = *config;
    inspector->is_started = true;
    inspector->session = NULL;
    inspector->recalled = NULL;
    if (config->signatures && scope->ledger) {
        struct signature_info *recalled = POOL_NEW(pool, struct signature_info);
        inspector->fingerprint = signatures_fingerprint(config->signatures);
        if (!loader_is_served(config->store_location, &inspector->fingerprint) &&
            reuse_recall_signatures(scope, pool, &inspector->fingerprint, recalled)) {
            inspector->recalled = recalled;
        }
    }
    ask_for_worker(inspector);
}

/* How one worker's turn ends. */
enum ending {
    ENDING_DONE,
    ENDING_NEEDS_ENGINE,
    ENDING_OTHER_SIGNATURES,
    ENDING_WORKER_FAILED,
    ENDING_WE_FAILED,
};

/* One inspection, through as many workers as it takes. */
struct session {
    struct inspector *inspector;
    struct inspection_order order;
    struct conversation talk;
    struct inspection out;
    bool has_fed_worker; /* which ended as `feeding` */
    enum ending feeding;
    bool has_chosen_files;
    struct cache_entries keys; /* one for each artifact, if results may be reused */
    struct scan_memory scans;
    struct indexes waiting;
    size_t in_hand;  /* how many of those, from the first, the worker has been given */
    size_t suspects; /* how many go one at a time, since a worker failed on them together */
};

/* Signatures that are missing, or that changed under us, have no identity to go by. */
static bool may_reuse(const struct inspector *inspector, const struct reuse_scope *scope,
                      const struct greeting *worker)
{
    const char *folder = inspector->config.signatures;
    if (!scope->ledger || !folder) {
        return scope->ledger != NULL;
    }
    struct digest now = signatures_fingerprint(folder);
    return digest_is_set(&worker->signatures.identity) &&
           digest_equal(&now, &inspector->fingerprint);
}

/* Returns the artifacts that have yet to be checked. */
static struct indexes take_reusable(struct pool *pool, const struct artifacts *artifacts,
                                    const struct cache_entries *keys, struct file_result *results)
{
    struct indexes rest = {pool_array(pool, artifacts->count, sizeof(size_t))};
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
            rest.items[rest.count++] = i;
        }
    }
    return rest;
}

static void start_clock(struct session *session)
{
    session->inspector->link.worker.deadline_ms = clock_monotonic_ms() + session->order.timeout_ms;
}

/* Returns false if some file needs the engine that was not loaded. */
static bool choose_files(struct session *session)
{
    const struct reuse_scope *scope = &session->order.scope;
    const struct inspection_plan *plan = &session->order.plan;
    const struct inspector *inspector = session->inspector;
    struct inspection *out = &session->out;
    struct pool *pool = session->talk.pool;
    bool reuses = may_reuse(inspector, scope, &out->worker);
    if (reuses) {
        session->keys = reuse_keys(scope, pool, &out->worker, plan, &out->tree);
        cache_get(scope->ledger, pool, &session->keys);
        session->scans = reuse_scan_memory(scope, &out->worker, &out->to_keep);
        session->talk.scans = &session->scans;
    }
    if (reuses && inspector->config.signatures && !inspector->recalled) {
        reuse_note_signatures(scope, pool, &inspector->fingerprint, &out->worker.signatures,
                              &out->to_keep);
    }
    session->waiting = take_reusable(pool, &plan->artifacts, &session->keys, out->files);
    session->has_chosen_files = true;
    return !inspector->recalled || (reuses && session->waiting.count == 0);
}

static void finish_group(struct session *session)
{
    session->waiting.items += session->in_hand;
    session->waiting.count -= session->in_hand;
    session->suspects -= MIN(session->suspects, session->in_hand);
    session->in_hand = 0;
}

static enum ending send_files(struct session *session)
{
    size_t most = greeting_group_size(&session->out.worker);
    session->in_hand = session->suspects > 0 ? 1 : MIN(most, session->waiting.count);
    struct indexes group = {session->waiting.items, session->in_hand};
    bool is_our_fault = false;
    start_clock(session);
    if (!conversation_send(&session->talk, session->order.blobs, &group, &is_our_fault)) {
        return is_our_fault ? ENDING_WE_FAILED : ENDING_WORKER_FAILED;
    }
    return ENDING_DONE;
}

static enum ending receive_results(struct session *session)
{
    struct inspection *out = &session->out;
    struct indexes group = {session->waiting.items, session->in_hand};
    start_clock(session); /* the caller may have been busy since they were sent */
    if (!conversation_receive(&session->talk, &group, out->files)) {
        return ENDING_WORKER_FAILED;
    }
    for (size_t i = 0; session->keys.count > 0 && i < group.count; i++) {
        reuse_note_result(&session->order.scope, session->talk.pool,
                          &session->keys.items[group.items[i]].key, out->files[group.items[i]],
                          &out->to_keep);
    }
    finish_group(session);
    return session->waiting.count > 0 ? send_files(session) : ENDING_DONE;
}

static enum ending greet(struct session *session)
{
    const struct conversation *talk = &session->talk;
    struct inspector *inspector = session->inspector;
    struct loader_link *link = &inspector->link;
    struct greeting greeting;
    start_clock(session);
    progress_at(inspector->config.signatures && !inspector->recalled ? "loading signatures"
                                                                     : "checking",
                NULL);
    if (!link->has_worker || !channel_receive(talk->channel, talk->pool, &greeting_codec, &greeting,
                                              NULL, talk->failure)) {
        return ENDING_WORKER_FAILED;
    }
    link->has_been_greeted = true;
    greeting.signatures = inspector->recalled ? *inspector->recalled : greeting.signatures;
    if (session->has_chosen_files &&
        !digest_equal(&greeting.signatures.identity, &session->out.worker.signatures.identity)) {
        return ENDING_OTHER_SIGNATURES;
    }
    session->out.worker = greeting;
    progress_at("checking", NULL);
    return ENDING_DONE;
}

/* Takes a new worker as far as its first files. */
static enum ending feed_worker(struct session *session)
{
    struct inspection *out = &session->out;
    struct pool *pool = session->talk.pool;
    enum ending ending = greet(session);
    if (ending != ENDING_DONE) {
        return ending;
    }
    if (out->worker.unconfined) {
        findings_add(pool, &out->failure, RULE_CHECK_UNCONFINED, NULL,
                     pool_format(pool, "nothing was parsed: %s", out->worker.unconfined));
        return ENDING_DONE;
    }
    if (!conversation_survey(&session->talk, &out->tree)) {
        return ENDING_WORKER_FAILED;
    }
    if (!session->has_chosen_files && !choose_files(session)) {
        return ENDING_NEEDS_ENGINE;
    }
    return session->waiting.count > 0 ? send_files(session) : ENDING_DONE;
}

static enum ending try_worker(struct session *session)
{
    enum ending ending = session->has_fed_worker ? session->feeding : feed_worker(session);
    session->has_fed_worker = false;
    while (ending == ENDING_DONE && session->in_hand > 0) {
        ending = receive_results(session);
    }
    return ending;
}

/* What one engine said is never mixed with what another says. */
static void start_over(struct session *session)
{
    size_t count = session->order.plan.artifacts.count;
    *session = (struct session){session->inspector, session->order, session->talk};
    session->talk.scans = NULL;
    session->out.files = pool_array(session->talk.pool, count, sizeof(struct file_result));
}

/* Returns whether another worker should go on. */
static bool take_failure(struct session *session)
{
    enum {
        MOST_FILES_LOST = 16 /* each may cost a whole deadline */
    };
    struct inspector *inspector = session->inspector;
    struct findings *failures = &session->out.failure;
    struct pool *pool = session->talk.pool;
    struct helper_failure failure;
    enum fault_source fault_source =
        loader_diagnose(&inspector->link, pool, &inspector->failure, &failure);
    if (fault_source == FAULT_SOURCE_SERVICE) {
        inspector->config.store_location = NULL; /* so that we load for ourselves */
        start_over(session);
        return true;
    }
    if (fault_source == FAULT_SOURCE_DEFERRAL) {
        inspector->needs_every_signature = true;
        session->in_hand = 0;
        return true;
    }
    if (fault_source == FAULT_SOURCE_LOADER || session->in_hand == 0 ||
        failures->count == MOST_FILES_LOST) {
        findings_add(pool, failures, failure.rule, NULL, failure.message);
        loader_stop(&inspector->link);
        return false;
    }
    if (session->in_hand > 1) {
        session->suspects = session->in_hand;
        session->in_hand = 0;
        return true;
    }
    const struct artifact *lost = &session->order.plan.artifacts.items[session->waiting.items[0]];
    findings_add(pool, failures, failure.rule, lost->path, failure.message);
    finish_group(session);
    if (session->waiting.count == 0) {
        loader_stop(&inspector->link); /* its worker may still be at it */
    }
    return session->waiting.count > 0;
}

void inspector_begin(struct inspector *inspector, struct pool *pool,
                     const struct inspection_order *order)
{
    struct loader_link *link = &inspector->link;
    struct session *session = inspector->session = POOL_NEW(pool, struct session);
    *session = (struct session){
        inspector, *order, {&link->worker, pool, &session->order.plan, &inspector->failure}};
    start_over(session);
    if (link->has_worker && poll(&(struct pollfd){link->worker.fd, POLLIN}, 1, 0) > 0) {
        PROGRESS_SCOPE;
        session->feeding = feed_worker(session);
        session->has_fed_worker = true;
    }
}

/* Not where results may be reused, since a program that has one is never scanned. */
static void scout(const struct session *session)
{
    struct inspector *inspector = session->inspector;
    if (session->has_fed_worker || !inspector->config.signatures || inspector->recalled) {
        return;
    }
    progress_at("loading signatures", NULL);
    if (scout_meets_windows(&inspector->link, inspector->config.workspace, &session->order)) {
        inspector->needs_every_signature = true;
        loader_stop(&inspector->link);
        ask_for_worker(inspector);
    }
}

static bool use_workers(struct session *session, struct error *err)
{
    struct inspector *inspector = session->inspector;
    scout(session);
    for (;; ask_for_worker(inspector)) {
        enum ending ending = try_worker(session);
        if (ending == ENDING_WE_FAILED) {
            *err = inspector->failure;
            return false;
        }
        if (!interrupt_check(err)) {
            return false;
        }
        if (ending == ENDING_NEEDS_ENGINE || ending == ENDING_OTHER_SIGNATURES) {
            inspector->recalled = NULL;
            start_over(session);
        } else if (ending == ENDING_DONE || !take_failure(session)) {
            loader_dismiss_worker(&inspector->link);
            return true;
        }
    }
}

bool inspector_finish(struct inspector *inspector, struct inspection *out, struct error *err)
{
    struct session *session = inspector->session;
    PROGRESS_SCOPE;
    bool ok = use_workers(session, err);
    *out = session->out;
    inspector->session = NULL;
    return ok;
}
