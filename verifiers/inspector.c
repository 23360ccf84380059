#include "verifiers/inspector.h"

#include "base/os/clock.h"
#include "base/os/interrupt.h"

struct exchange {
    const struct channel *channel;
    struct pool *pool;
    const struct artifacts *artifacts;
    struct inspection *inspection;
    struct error *failure;
};

void inspector_start(struct inspector *out, const struct inspection_setup *setup)
{
    *out = (struct inspector){0};
    if (helper_start(&out->worker, "holdgate-inspect", NULL, &out->failure)) {
        /* If it has died already, the wait for its greeting finds that out. */
        channel_send(&out->worker.channel, &inspection_setup_codec, setup, NULL, &out->failure);
    }
}

void inspector_stop(struct inspector *inspector)
{
    helper_stop(&inspector->worker);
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

bool inspector_run(struct inspector *inspector, struct pool *pool, const struct blobs *blobs,
                   const struct inspection_plan *plan, int64_t timeout_ms, struct inspection *out,
                   struct error *err)
{
    struct helper *worker = &inspector->worker;
    struct exchange exchange = {&worker->channel, pool, &plan->artifacts, out, &inspector->failure};
    *out =
        (struct inspection){.files = pool_array(pool, plan->artifacts.count, sizeof(*out->files))};
    worker->channel.deadline_ms = clock_monotonic_ms() + timeout_ms;

    bool is_well = worker->pid > 0 && channel_receive(&worker->channel, pool, &greeting_codec,
                                                      &out->worker, NULL, exchange.failure);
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

    if (!interrupt_check(err)) {
        return false;
    }
    if (!is_well) {
        struct helper_failure failure =
            helper_diagnose(worker, pool, "the inspection worker", exchange.failure);
        findings_add(pool, &out->failure, failure.rule, NULL, failure.message);
    }
    helper_stop(worker);
    return true;
}
