#include "verifiers/inspector.h"

#include "base/os/clock.h"
#include "base/os/fd.h"
#include "base/os/interrupt.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

struct exchange {
    const struct channel *channel;
    struct pool *pool;
    const struct artifacts *artifacts;
    struct inspection *inspection;
    struct error *failure;
};

static void dismiss_worker(struct inspector *inspector)
{
    if (inspector->has_worker) {
        fd_close(&inspector->worker.fd);
        inspector->has_worker = false;
    }
}

/* The loader gets a moment to reap its worker and hang up. Killed together, the worker would be
 * left to process 1, which in a container may never reap it. */
void inspector_stop(struct inspector *inspector)
{
    enum {
        GRACE_MS = 200
    };
    struct helper *loader = &inspector->loader;
    dismiss_worker(inspector);
    if (loader->pid > 0 && shutdown(loader->channel.fd, SHUT_WR) == 0) {
        poll(&(struct pollfd){loader->channel.fd, POLLIN}, 1, GRACE_MS);
    }
    helper_stop(loader);
}

static struct digest engine_for(const struct inspection_setup *setup)
{
    struct hasher hasher = {0};
    hasher_add_text(&hasher, setup->scans_malware ? "on" : "off");
    hasher_add_text(&hasher, setup->signatures);
    return hasher_finish(&hasher);
}

void inspector_start(struct inspector *inspector, const struct inspection_setup *setup)
{
    struct helper *loader = &inspector->loader;
    struct digest engine = engine_for(setup);
    int ends[2];
    if (inspector->has_worker || !digest_equal(&engine, &inspector->engine)) {
        inspector_stop(inspector);
    }
    inspector->engine = engine;
    if (loader->pid == 0 && !helper_start(loader, "holdgate-inspect", NULL, &inspector->failure)) {
        return;
    }
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        error_record_errno(&inspector->failure, "cannot make a socket pair");
        helper_stop(loader);
        return;
    }
    /* If the loader has died already, the wait for the worker's greeting finds that out. */
    channel_send(&loader->channel, &inspection_setup_codec, setup,
                 &(struct attached_fds){{ends[1]}, 1}, &inspector->failure);
    fd_close(&ends[1]);
    inspector->worker = loader->channel;
    inspector->worker.fd = ends[0];
    inspector->has_worker = true;
}

/* The loader dies as its worker did, a moment later. Stopping it sooner would hide how. */
static struct helper_failure diagnose(struct inspector *inspector, struct pool *pool)
{
    enum {
        LAST_MOMENT_MS = 2000
    };
    if (inspector->loader.pid > 0 && inspector->failure.errnum == EPIPE) {
        poll(&(struct pollfd){.fd = inspector->loader.channel.fd}, 1, LAST_MOMENT_MS);
    }
    return helper_diagnose(&inspector->loader, pool, "the inspection worker", &inspector->failure);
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
    struct channel *worker = &inspector->worker;
    struct exchange exchange = {worker, pool, &plan->artifacts, out, &inspector->failure};
    *out =
        (struct inspection){.files = pool_array(pool, plan->artifacts.count, sizeof(*out->files))};
    worker->deadline_ms = clock_monotonic_ms() + timeout_ms;

    bool is_well = inspector->has_worker && channel_receive(worker, pool, &greeting_codec,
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
        struct helper_failure failure = diagnose(inspector, pool);
        findings_add(pool, &out->failure, failure.rule, NULL, failure.message);
    }
    dismiss_worker(inspector);
    return true;
}
