#include "service/work/engines.h"

#include "base/os/clock.h"
#include "service/hosted/policy_folder.h"
#include "service/log.h"
#include "verifiers/client/loader.h"
#include "verifiers/client/signatures.h"

#include <poll.h>
#include <sys/socket.h>

/* What keeps a loader from loading may pass by itself, such as a want of memory. */
#define RETRY_AFTER_MS (30 * SECOND_MS)

struct resident {
    struct digest fingerprint;
    struct helper loader;
    bool scans_malware;
    enum readiness readiness;
    int64_t built_at;
    struct digest identity; /* of the signatures' contents, once they are loaded */
    int64_t replace_at_ms;
    bool is_retired;
};

struct engines {
    struct service *service;
    pthread_mutex_t lock;
    struct pool folders_pool;
    struct texts folders; /* among them NULL, for no engine */
    struct pool residents_pool;
    struct {
        LIST_OF(struct resident);
    } residents;
};

struct engines *engines_new(struct service *service)
{
    struct engines *engines = POOL_NEW(&service->pool, struct engines);
    engines->service = service;
    pthread_mutex_init(&engines->lock, NULL);
    return engines;
}

void engines_survey(struct engines *engines)
{
    const struct settings *settings = &engines->service->settings;
    AUTO_POOL scratch = {0};
    struct policy_folder_survey survey = {0};
    struct error told_to_its_clients;
    if (settings->signatures) {
        LIST_ADD(&scratch, &survey.signatures, settings->signatures);
    } else {
        policy_folder_survey(&scratch, settings->policies, NULL, &survey, &told_to_its_clients);
    }
    if (survey.count == 0 && !settings->signatures) {
        LIST_ADD(&scratch, &survey.signatures, default_signatures);
    }
    pthread_mutex_lock(&engines->lock);
    pool_free(&engines->folders_pool);
    engines->folders = (struct texts){0};
    LIST_ADD(&engines->folders_pool, &engines->folders, NULL);
    LIST_EACH(folder, &survey.signatures) {
        LIST_ADD(&engines->folders_pool, &engines->folders,
                 pool_text(&engines->folders_pool, *folder));
    }
    pthread_mutex_unlock(&engines->lock);
}

static void note_failure(struct resident *resident, const char *problem)
{
    log_event(LEVEL_ERROR, "signatures_unusable",
              json_pack("{s:o}", "message", json_from_text(problem)));
    resident->readiness = READINESS_NO_SIGNATURES;
    resident->replace_at_ms = clock_monotonic_ms() + RETRY_AFTER_MS;
}

static void note_loaded(struct resident *resident, const struct signature_info *info)
{
    AUTO_POOL pool = {0};
    resident->readiness = READINESS_READY;
    resident->built_at = info->built_at;
    resident->identity = info->problem ? (struct digest){0} : info->identity;
    if (info->problem) {
        note_failure(resident, pool_format(&pool, "%s: %s", info->folder, info->problem));
    } else if (resident->scans_malware) {
        log_event(LEVEL_INFO, "signatures_loaded", codec_encode(&signature_codec, info));
    }
}

/* A loader speaks twice: when it has loaded, and by hanging up. */
static void listen_to(const struct engines *engines, struct resident *resident)
{
    AUTO_POOL pool = {0};
    struct channel *channel = &resident->loader.channel;
    struct signature_info info;
    struct error err;
    if (resident->loader.pid == 0 || poll(&(struct pollfd){channel->fd, POLLIN}, 1, 0) <= 0) {
        return;
    }
    channel->deadline_ms = clock_monotonic_ms() + SECOND_MS;
    if (channel_receive(channel, &pool, &signature_codec, &info, NULL, &err)) {
        note_loaded(resident, &info);
        return;
    }
    struct helper_failure failure =
        helper_diagnose(&resident->loader, &pool, "the engine's loader", &err);
    if (!resident->is_retired) {
        bool had_loaded = resident->readiness == READINESS_READY;
        loader_withdraw(&engines->service->workspace, &resident->fingerprint);
        note_failure(resident, failure.message);
        resident->replace_at_ms = had_loaded ? 0 : resident->replace_at_ms;
    }
}

static void retire(const struct engines *engines, struct resident *resident)
{
    loader_withdraw(&engines->service->workspace, &resident->fingerprint);
    if (resident->loader.pid > 0) {
        shutdown(resident->loader.channel.fd, SHUT_WR);
    }
    resident->is_retired = true;
}

static void provide(struct engines *engines, const char *folder, const struct digest *fingerprint)
{
    LIST_EACH(resident, &engines->residents) {
        if (!resident->is_retired && digest_equal(&resident->fingerprint, fingerprint)) {
            return;
        }
    }
    struct resident fresh = {*fingerprint, .scans_malware = folder != NULL, READINESS_LOADING,
                             .replace_at_ms = NO_DEADLINE};
    struct error err;
    if (!loader_start_resident(&engines->service->workspace, folder, fingerprint, &fresh.loader,
                               &err)) {
        note_failure(&fresh, err.message);
    }
    LIST_ADD(&engines->residents_pool, &engines->residents, fresh);
}

void engines_refresh(struct engines *engines)
{
    AUTO_POOL pool = {0};
    pthread_mutex_lock(&engines->lock);
    size_t count = engines->folders.count;
    struct digest *wanted = pool_array(&pool, count, sizeof(*wanted));
    for (size_t i = 0; i < count; i++) {
        wanted[i] = signatures_fingerprint(engines->folders.items[i]);
    }
    for (size_t i = engines->residents.count; i-- > 0;) {
        struct resident *resident = &engines->residents.items[i];
        bool is_wanted = false;
        for (size_t j = 0; j < count; j++) {
            is_wanted |= digest_equal(&wanted[j], &resident->fingerprint);
        }
        listen_to(engines, resident);
        if (!resident->is_retired && (!is_wanted || clock_ms_until(resident->replace_at_ms) == 0)) {
            retire(engines, resident);
        }
        if (resident->is_retired && resident->loader.pid == 0) {
            *resident = engines->residents.items[--engines->residents.count];
        }
    }
    for (size_t i = 0; i < count; i++) {
        provide(engines, engines->folders.items[i], &wanted[i]);
    }
    pthread_mutex_unlock(&engines->lock);
}

/* The lock is kept, so that no thread starts another. */
void engines_stop(struct engines *engines)
{
    pthread_mutex_lock(&engines->lock);
    LIST_EACH(resident, &engines->residents) {
        helper_stop(&resident->loader);
    }
}

struct engines_status engines_status(struct engines *engines)
{
    struct engines_status status = {READINESS_READY, INT64_MAX};
    pthread_mutex_lock(&engines->lock);
    LIST_EACH(resident, &engines->residents) {
        listen_to(engines, resident);
        if (!resident->is_retired && resident->scans_malware) {
            status.readiness = MAX(status.readiness, resident->readiness);
            status.built_at = MIN(status.built_at, resident->built_at);
        }
    }
    pthread_mutex_unlock(&engines->lock);
    status.built_at = status.built_at == INT64_MAX ? 0 : status.built_at;
    return status;
}

bool engines_identities(struct engines *engines, struct pool *pool, struct pairs *out)
{
    pthread_mutex_lock(&engines->lock);
    size_t settled = 0;
    LIST_EACH(folder, &engines->folders) {
        struct digest fingerprint = signatures_fingerprint(*folder);
        LIST_EACH(resident, &engines->residents) {
            if (*folder && !resident->is_retired && resident->readiness != READINESS_LOADING &&
                digest_equal(&resident->fingerprint, &fingerprint)) {
                pairs_set(pool, out, pool_text(pool, *folder),
                          pool_text(pool, resident->identity.hex));
                settled++;
            }
        }
        settled += *folder == NULL;
    }
    bool is_whole = settled == engines->folders.count;
    pthread_mutex_unlock(&engines->lock);
    return is_whole;
}
