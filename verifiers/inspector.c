#include "verifiers/inspector.h"

#include "base/os/clock.h"
#include "base/os/fd.h"
#include "base/os/interrupt.h"

struct exchange {
    const struct channel *channel;
    struct pool *pool;
    const struct artifacts *artifacts;
    struct inspection *inspection;
    struct error *failure;
};

void inspector_stop(struct inspector *inspector)
{
    loader_stop(&inspector->link);
}

void inspector_start(struct inspector *inspector, const struct engine_wish *wish)
{
    inspector->wish = *wish;
    loader_ask_for_worker(&inspector->link, wish, &inspector->failure);
}

/* A worker that has been taken over can lie about content, but it cannot make up rules. */
static bool vet(struct exchange *exchange, const struct file_result *result)
{
    LIST_EACH(finding, &result->findings) {
        const struct rule *rule = rule_find(finding->rule);
        if (!rule || !finding->message || finding->waiver || finding->verdict == VERDICT_PASS) {
            return error_set(exchange->failure, ERROR_SYSTEM, "it sent a malformed finding");
        }
        finding->remedy = rule->remedy;
    }
    return true;
}

static bool receive_results(struct exchange *exchange, size_t count, struct results *out)
{
    if (!channel_receive(exchange->channel, exchange->pool, &results_codec, out, NULL,
                         exchange->failure)) {
        return false;
    }
    LIST_EACH(result, &out->files) {
        if (!vet(exchange, result)) {
            return false;
        }
    }
    return out->files.count == count ||
           error_set(exchange->failure, ERROR_SYSTEM, "it answered for %zu files instead of %zu",
                     out->files.count, count);
}

static bool exchange_plan(struct exchange *exchange, const struct inspection_plan *plan)
{
    struct results results;
    if (!channel_send(exchange->channel, &inspection_plan_codec, plan, NULL, exchange->failure) ||
        !receive_results(exchange, 1, &results)) {
        return false;
    }
    exchange->inspection->tree = results.files.items[0].findings;
    return true;
}

static bool exchange_batch(struct exchange *exchange, size_t first, const struct attached_fds *fds)
{
    struct results results;
    struct batch batch = {(int64_t)first};
    if (!channel_send(exchange->channel, &batch_codec, &batch, fds, exchange->failure) ||
        !receive_results(exchange, fds->count, &results)) {
        return false;
    }
    size_t index = first;
    LIST_EACH(result, &results.files) {
        while (!artifact_has_bytes(&exchange->artifacts->items[index])) {
            index++;
        }
        LIST_EACH(finding, &result->findings) {
            if (finding->path.count == 0) {
                return error_set(exchange->failure, ERROR_SYSTEM,
                                 "it sent a finding with no place");
            }
            finding->path.items[0] = exchange->artifacts->items[index].path;
        }
        exchange->inspection->files[index++] = *result;
    }
    return true;
}

static bool open_batch(const struct blobs *blobs, const struct artifacts *artifacts, size_t *next,
                       struct attached_fds *out, struct error *err)
{
    for (; *next < artifacts->count && out->count < CHANNEL_MAX_FDS; ++*next) {
        const struct artifact *artifact = &artifacts->items[*next];
        if (artifact_has_bytes(artifact)) {
            if (!blobs_open(blobs, &artifact->sha256, &out->fds[out->count], err)) {
                return error_wrap(err, "%s", artifact->path);
            }
            out->count++;
        }
    }
    return true;
}

/* Sets `*out_is_well` if the worker held out to the end. */
static bool converse(struct inspector *inspector, struct pool *pool, const struct blobs *blobs,
                     const struct inspection_plan *plan, struct inspection *out, bool *out_is_well,
                     struct error *err)
{
    struct channel *worker = &inspector->link.worker;
    struct exchange exchange = {worker, pool, &plan->artifacts, out, &inspector->failure};
    *out =
        (struct inspection){.files = pool_array(pool, plan->artifacts.count, sizeof(*out->files))};

    bool is_well =
        inspector->link.has_worker &&
        channel_receive(worker, pool, &greeting_codec, &out->worker, NULL, exchange.failure);
    *out_is_well = inspector->link.has_been_greeted = is_well;
    if (is_well && out->worker.unconfined) {
        findings_add(pool, &out->failure, RULE_CHECK_UNCONFINED, NULL,
                     pool_format(pool, "nothing was parsed: %s", out->worker.unconfined));
        return true;
    }
    is_well = is_well && exchange_plan(&exchange, plan);
    for (size_t next = 0; is_well && next < plan->artifacts.count;) {
        CLEANUP(attached_fds_close) struct attached_fds fds = {0};
        size_t first = next;
        if (!open_batch(blobs, &plan->artifacts, &next, &fds, err)) {
            return false;
        }
        is_well = fds.count == 0 || exchange_batch(&exchange, first, &fds);
    }

    *out_is_well = is_well;
    return interrupt_check(err);
}

bool inspector_run(struct inspector *inspector, struct pool *pool, const struct blobs *blobs,
                   const struct inspection_plan *plan, int64_t timeout_ms, struct inspection *out,
                   struct error *err)
{
    bool is_well = false;
    struct helper_failure failure;
    inspector->link.worker.deadline_ms = clock_monotonic_ms() + timeout_ms;
    if (!converse(inspector, pool, blobs, plan, out, &is_well, err)) {
        return false;
    }
    if (is_well) {
        loader_dismiss_worker(&inspector->link);
    } else if (loader_diagnose(&inspector->link, pool, &inspector->failure, &failure)) {
        findings_add(pool, &out->failure, failure.rule, NULL, failure.message);
    } else {
        inspector->wish.store_path = NULL;
        inspector_start(inspector, &inspector->wish);
        return inspector_run(inspector, pool, blobs, plan, timeout_ms, out, err);
    }
    return true;
}
