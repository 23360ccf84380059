/* holdgate-serve: starts the service's parts, keeps time for them, and drains. */
#include "base/os/clock.h"
#include "base/os/environment.h"
#include "base/os/interrupt.h"
#include "base/os/parallel.h"
#include "base/text/text.h"
#include "report/json.h"
#include "runner/job/cgroup.h"
#include "service/hosted/policy_folder.h"
#include "service/http/server.h"
#include "service/log.h"
#include "service/work/engines.h"
#include "service/work/webhook.h"
#include "service/work/workers.h"
#include "store/ledger/events.h"
#include "store/ledger/tokens.h"
#include "verifiers/client/loader.h"

#include <dirent.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sysexits.h>
#include <unistd.h>

#define TICK_MS 100
#define SURVEY_EVERY_MS (2 * SECOND_MS)
#define LINK_LIFETIME_MS DAY_MS
enum {
    OPEN_FILES = 16384
};

bool service_spawn(void *(*work)(void *context), void *context, struct error *err)
{
    return background_start(work, context) || error_errno(err, "cannot start a thread");
}

struct notifier *service_notifier_for(struct service *service, const char *attempt_id)
{
    return &service->run_notifiers[strtoul((char[]){attempt_id[0], attempt_id[1], '\0'}, NULL, 16) %
                                   RUN_NOTIFIERS];
}

/* Blocked in every thread, so that the handlers with which a command is cancelled never run. */
static sigset_t block_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGHUP);
    sigaddset(&signals, SIGIO);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    interrupt_arm();
    return signals;
}

static bool check_policies(struct service *service, struct error *err)
{
    struct settings *settings = &service->settings;
    DIR *folder = opendir(settings->policies);
    if (!folder) {
        error_record_errno(err, "cannot read the policies in %s", settings->policies);
        return error_blame(err, ERROR_INPUT);
    }
    closedir(folder);

    AUTO_POOL pool = {0};
    struct policy_folder_survey survey;
    bool ok = policy_folder_survey(&pool, settings->policies, settings->signatures, &survey, err);
    LIST_EACH(fault, &survey.faults) {
        log_event(LEVEL_WARNING, "policy_invalid",
                  json_pack("{s:o}", "message", json_from_text(*fault)));
    }
    if (survey.count == 0) {
        log_event(LEVEL_WARNING, "no_policies",
                  json_pack("{s:o}", "folder", json_from_text(settings->policies)));
    }
    return ok;
}

static bool claim_store(struct service *service, struct store **out, struct error *err)
{
    struct store_address *address = &service->stores.address;
    if (!store_address_read(service->settings.store, address, err)) {
        return false;
    }
    address->patience_ms = SECOND_MS; /* a client is better off asking another node */
    if (!store_open(address, STORE_WRITE, out, err)) {
        return false;
    }
    address->folder = (*out)->location;
    return workspace_create((*out)->node, &service->pool, SERVICE_WORKSPACE, &service->workspace,
                            err) ||
           (err->code == ERROR_REFUSED &&
            error_set(err, ERROR_USAGE, "another service is running on the store %s",
                      (*out)->location));
}

static void count_workers(struct service *service)
{
    if (service->settings.workers == 0) {
        int cores = parallel_core_count();
        service->settings.workers = MIN(cores, 256);
    }
    sem_init(&service->reverify_turns, false, (unsigned)service->settings.workers);
    sem_init(&service->helper_turns, false, 2 * (unsigned)service->settings.workers + 2);
}

/* The token is in the fragment, which a browser sends to nobody. */
static bool make_link(struct service *service, struct store *store, const char *node,
                      const char **out, struct error *err)
{
    struct token token = {.name = "operator",
                          DEFAULT_PROJECT,
                          ROLE_ADMIN,
                          .expires_at = clock_now_ms() + LINK_LIFETIME_MS,
                          TOKEN_LINK,
                          node};
    const char *secret = NULL;
    if (!tokens_issue(store->ledger, &service->pool, &token, &secret, err)) {
        return false;
    }
    *out = pool_format(&service->pool, "%s/#/sign-in/%s", service->listener.url, secret);
    return true;
}

static bool announce(struct service *service, struct store *store, struct error *err)
{
    const char *url = service->listener.url;
    const char *link = NULL;
    const char *node = store->is_shared ? pool_format(&service->pool, "%s:%s",
                                                      host_name(&service->pool), store->location)
                                        : "";
    /* A link from before may lie in a log that others can read. */
    if (url && (!tokens_revoke_links(store->ledger, node, err) ||
                (!service->settings.is_quiet && !make_link(service, store, node, &link, err)))) {
        return false;
    }
    if (service->settings.wants_json) {
        AUTO_JSON *document =
            json_pack("{s:i, s:s?, s:s?}", "format", REPORT_FORMAT, "url", url, "sign_in", link);
        json_dumpf(document, stdout, JSON_ENSURE_ASCII);
        putchar('\n');
    } else if (link) {
        printf("Holdgate is serving at %s\nSign in to the review desk with this link, which works "
               "once:\n\n    %s\n\n"
               "For pipelines and other reviewers, see `holdgate token create --help`.\n",
               url, link);
    }
    fflush(stdout);
    log_event(
        LEVEL_INFO, url ? "listening" : "working",
        json_pack("{s:s*, s:I}", "url", url, "workers", (json_int_t)service->settings.workers));
    return true;
}

struct main_loop {
    struct service *service;
    struct server *server;
    struct store *store;
    sigset_t signals;
    int64_t newest_event;
    int64_t survey_at_ms;
};

/* Workers, other nodes and commands on the same store change runs without telling us. */
static void *spread_news(void *context)
{
    struct main_loop *self = context;
    struct service *service = self->service;
    for (;;) {
        AUTO_POOL pool = {0};
        struct events events = {0};
        struct error seen_by_requests_too;
        events_after(self->store->ledger, &pool, self->newest_event, &events,
                     &seen_by_requests_too);
        LIST_EACH(event, &events) {
            notifier_signal(
                service_notifier_for(service, event->attempt_id ? event->attempt_id : "0"));
            self->newest_event = MAX(self->newest_event, event->id);
        }
        bool has_news = events.count > 0 || events_await(self->store->ledger, SECOND_MS);
        if (has_news) {
            notifier_signal(&service->news);
        }
    }
    return NULL;
}

static bool start(struct main_loop *main_loop, struct error *err)
{
    struct service *service = main_loop->service;
    const char *key_path = service->settings.signing_key;
    const char *signer = service->settings.signer;
    bool listens = !service->settings.is_worker_only;
    if (!check_policies(service, err) ||
        ((key_path || signer) &&
         !key_load_for_signing(key_path, signer, &service->signing_key, err)) ||
        !claim_store(service, &main_loop->store, err) ||
        !events_newest(main_loop->store->ledger, &main_loop->newest_event, err) ||
        (listens && !listener_open(&service->pool, &service->settings, &service->listener, err)) ||
        !issuers_load(&service->pool, service->settings.identities, service->listener.url,
                      &service->issuers, err)) {
        return false;
    }
    count_workers(service);
    engines_survey(service->engines);
    engines_refresh(service->engines);
    return webhook_start(service, err) &&
           (!listens || server_start(service, &main_loop->server, err)) &&
           workers_start(service, err) && announce(service, main_loop->store, err) &&
           service_spawn(spread_news, main_loop, err);
}

/* Returns false if the service is told to stop. */
static bool tick(struct main_loop *self)
{
    struct timespec pause = clock_timespec(TICK_MS);
    int signal_number = sigtimedwait(&self->signals, NULL, &pause);
    if (signal_number == SIGHUP || clock_ms_until(self->survey_at_ms) == 0) {
        engines_survey(self->service->engines);
        engines_refresh(self->service->engines);
        malloc_trim(0); /* or we would stay as large as the largest report has made us */
        self->survey_at_ms = clock_monotonic_ms() + SURVEY_EVERY_MS;
    }
    if (self->server) {
        server_drop_laggards(self->server);
    }
    return signal_number != SIGTERM && signal_number != SIGINT;
}

/* What is still queued stays in the ledger. A second signal cuts the drain short. */
static void drain(struct main_loop *main_loop)
{
    struct service *service = main_loop->service;
    int64_t deadline_ms = clock_monotonic_ms() + service->settings.drain_ms;
    bool is_patient = true;
    service->phase = PHASE_DRAINING;
    log_event(LEVEL_INFO, "draining",
              json_pack("{s:i}", "runs_at_work", (int)service->runs_at_work));
    while (is_patient &&
           (service->claims_under_way > 0 || service->runs_at_work + service->arrivals > 0)) {
        is_patient = tick(main_loop) && clock_ms_until(deadline_ms) > 0;
    }
    service->phase = PHASE_CLOSING;
    for (size_t i = 0; i < RUN_NOTIFIERS; i++) {
        notifier_signal(&service->run_notifiers[i]);
    }
    while (is_patient && service->requests > 0) {
        is_patient = tick(main_loop) && clock_ms_until(deadline_ms) > 0;
    }
    log_event(is_patient ? LEVEL_INFO : LEVEL_WARNING, "stopped",
              json_pack("{s:i}", "runs_cut_short", (int)service->runs_at_work));
}

static int report_failure(const struct settings *settings, const struct error *err)
{
    AUTO_POOL pool = {0};
    if (settings->wants_json) {
        AUTO_JSON *document = report_error(err);
        json_dumpf(document, stdout, JSON_ENSURE_ASCII);
        putchar('\n');
        fflush(stdout);
    }
    fprintf(stderr, "holdgate: %s%s%s\n", text_escape(&pool, err->message),
            err->remedy[0] ? "; " : "", text_escape(&pool, err->remedy));
    return err->code == ERROR_SYSTEM ? EX_SOFTWARE : EX_USAGE;
}

int main(int argc, char **argv)
{
    static struct service service = {.stores.lock = PTHREAD_MUTEX_INITIALIZER,
                                     .shares.lock = PTHREAD_MUTEX_INITIALIZER,
                                     .news = NOTIFIER_INITIALIZER,
                                     .has_garbage = NOTIFIER_INITIALIZER};
    struct main_loop main_loop = {&service, .signals = block_signals()};
    const char *settings = argc == 2 ? argv[1] : "";
    struct error err;
    int exit_code = EX_OK;
    environment_prepare(OPEN_FILES);
    mallopt(M_ARENA_MAX, 2); /* or each of many threads would keep what it had once needed */
    service.engines = engines_new(&service);
    for (size_t i = 0; i < RUN_NOTIFIERS; i++) {
        service.run_notifiers[i] = (struct notifier)NOTIFIER_INITIALIZER;
    }
    if (!codec_load(&service.pool, &settings_codec, settings, strlen(settings), &service.settings,
                    &err)) {
        fputs("This program is started by `holdgate serve`.\n", stderr);
        return EX_USAGE;
    }
    cgroup_share();
    if (start(&main_loop, &err)) {
        while (tick(&main_loop)) {
        }
        drain(&main_loop);
    } else {
        exit_code = report_failure(&service.settings, &err);
    }
    engines_stop(service.engines);
    workspace_remove(&service.workspace);
    _exit(exit_code); /* the other threads are still using the libraries */
}
