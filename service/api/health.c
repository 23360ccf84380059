/* For whoever watches the service. These need no token, so they name no project and no run. */
#include "base/os/clock.h"
#include "report/json.h"
#include "service/routes.h"
#include "service/work/engines.h"
#include "store/ledger/ledger.h"
#include "store/ledger/queue.h"
#include "store/ledger/rechecks.h"

#include <inttypes.h>
#include <math.h>

bool api_health(struct exchange *exchange, struct error *err)
{
    static const char *const readiness_names[] = {"ready", "loading", "no_signatures"};
    struct service *service = exchange->service;
    int64_t depth = 0;
    if (service->phase != PHASE_OPEN) {
        return error_set(err, ERROR_BUSY, "the service is stopping");
    }
    return queue_count(exchange->gate.store->ledger, NULL, &depth, err) &&
           reply_json(exchange,
                      json_pack("{s:i, s:s, s:s, s:s}", "format", REPORT_FORMAT, "status", "ok",
                                "version", HOLDGATE_VERSION, "engine",
                                readiness_names[engines_status(service->engines).readiness]));
}

/* It needs no token, and a probe costs a write to the bucket, so one answer serves for a while. */
static bool probe_store(const struct store *store, struct error *err)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static int64_t valid_until_ms;
    static bool is_ready;
    static struct error failure;
    pthread_mutex_lock(&lock);
    if (clock_ms_until(valid_until_ms) == 0) {
        is_ready = store_probe(store, &failure);
        valid_until_ms = clock_monotonic_ms() + SECOND_MS;
    }
    bool ok = is_ready;
    *err = failure;
    pthread_mutex_unlock(&lock);
    return ok;
}

bool api_readiness(struct exchange *exchange, struct error *err)
{
    if (!probe_store(exchange->gate.store, err)) {
        exchange->status = MHD_HTTP_SERVICE_UNAVAILABLE;
        return false;
    }
    return api_health(exchange, err);
}

static void describe(struct buffer *out, const char *name, const char *type, const char *help)
{
    buffer_format(out, "# HELP holdgate_%s %s\n# TYPE holdgate_%s %s\n", name, help, name, type);
}

static void add_gauge(struct buffer *out, const char *name, double value, const char *help)
{
    describe(out, name, "gauge", help);
    buffer_format(out, isnan(value) ? "holdgate_%s NaN\n" : "holdgate_%s %.15g\n", name, value);
}

static double seconds_since(int64_t time_ms)
{
    return (double)(clock_now_ms() - time_ms) / SECOND_MS;
}

static bool age_of_oldest(struct exchange *exchange, enum state state, double *out,
                          struct error *err)
{
    struct run_filter filter = {.state = state_names[state], .starts_at_oldest = true, .limit = 1};
    struct run_page page = {0};
    int64_t created_at = 0;
    bool ok = gate_list(&exchange->gate, &exchange->pool, &filter, &page, err);
    *out = page.count > 0 && time_parse(page.items[0].created_at, &created_at)
               ? seconds_since(created_at)
               : 0;
    return ok;
}

static bool add_runs(struct exchange *exchange, struct buffer *out, struct error *err)
{
    struct run_counts counts;
    int64_t depth = 0;
    int64_t alarms = 0;
    double unreviewed = 0;
    double unapproved = 0;
    if (!queue_count(exchange->gate.store->ledger, NULL, &depth, err) ||
        !ledger_count(exchange->gate.store->ledger, &counts, err) ||
        !rechecks_count_alarms(exchange->gate.store->ledger, &alarms, err) ||
        !age_of_oldest(exchange, STATE_SUCCEEDED_UNVERIFIED, &unreviewed, err) ||
        !age_of_oldest(exchange, STATE_AWAITING_APPROVAL, &unapproved, err)) {
        return false;
    }
    add_gauge(out, "queue_depth", (double)depth,
              "Runs accepted and not finished, those at work included.");
    add_gauge(out, "oldest_unreviewed_seconds", unreviewed,
              "Age of the oldest run that waits for a reviewer; 0 if none does.");
    add_gauge(out, "oldest_unapproved_seconds", unapproved,
              "Age of the oldest job that waits for approval; 0 if none does.");
    add_gauge(out, "released_rejected", (double)alarms,
              "Runs that were released, no longer pass, and have not been withdrawn.");
    describe(out, "runs", "gauge", "Runs in the store, by state.");
    for (enum state state = 0; state < STATE_COUNT; state++) {
        buffer_format(out, "holdgate_runs{state=\"%s\"} %" PRId64 "\n", state_names[state],
                      counts.in_state[state]);
    }
    return true;
}

static void add_service(struct service *service, struct buffer *out)
{
    struct engines_status engines = engines_status(service->engines);
    add_gauge(out, "queue_limit", (double)service->settings.queue,
              "The depth at which new runs are turned away.");
    add_gauge(out, "workers", (double)service->settings.workers,
              "Runs that can be at work at once.");
    add_gauge(out, "workers_busy", service->runs_at_work, "Runs at work.");
    add_gauge(out, "requests_under_way", service->requests, "Requests, those that wait included.");
    add_gauge(out, "signatures_loaded", engines.readiness == READINESS_READY,
              "1 if every folder of signatures is loaded.");
    add_gauge(out, "signature_age_seconds",
              engines.built_at != 0 ? seconds_since(engines.built_at) : NAN,
              "Age of the oldest signatures in use; NaN if any are undated or not loaded.");
    describe(out, "webhook_failures_total", "counter",
             "Posts to the webhook that failed, and will be tried again.");
    buffer_format(out, "holdgate_webhook_failures_total %lld\n",
                  (long long)service->webhook_failures);
    describe(out, "rechecks_total", "counter", "Looks that this node took at released runs.");
    for (size_t i = 0; i < COUNT_OF(service->rechecks); i++) {
        buffer_format(out, "holdgate_rechecks_total{result=\"%s\"} %lld\n",
                      i ? "finished" : "postponed", (long long)service->rechecks[i]);
    }
    describe(out, "http_replies_total", "counter", "Replies, by the class of their status.");
    for (size_t digit = 2; digit < COUNT_OF(service->replies); digit++) {
        buffer_format(out, "holdgate_http_replies_total{status=\"%zuxx\"} %lld\n", digit,
                      (long long)service->replies[digit]);
    }
}

bool api_metrics(struct exchange *exchange, struct error *err)
{
    AUTO_BUFFER text = {0};
    add_service(exchange->service, &text);
    return add_runs(exchange, &text, err) &&
           reply_bytes(exchange, "text/plain; version=0.0.4; charset=utf-8", text.bytes, text.size);
}
