#include "service/work/rechecker.h"

#include "base/os/clock.h"
#include "base/text/path.h"
#include "base/text/text.h"
#include "quarantine/intake/intake.h"
#include "quarantine/verify/bundle.h"
#include "report/json.h"
#include "service/hosted/policy_folder.h"
#include "service/log.h"
#include "service/work/engines.h"
#include "service/work/workers.h"
#include "store/ledger/rechecks.h"

#include <poll.h>

enum {
    EDITION_LENGTH = 16,
    TURNS_BEFORE_RETRY = 20
};

/* What runs would be checked with now. */
struct today {
    struct editions editions;
    struct pairs signatures; /* their digests, under the keys of the editions */
};

static const char *finish_edition(struct pool *pool, struct hasher *hasher)
{
    return pool_bytes(pool, hasher_finish(hasher).hex, EDITION_LENGTH);
}

static void add_rules(const struct installed_policy *policy, struct hasher *hasher)
{
    AUTO_POOL pool = {0};
    struct error told_by_the_look;
    LIST_EACH(name, &policy->yara) {
        struct intake files = {&pool};
        intake_named(&files, path_normalize(&pool, *name),
                     path_join(&pool, path_parent(&pool, policy->path), *name), &told_by_the_look);
        hasher_add_text(hasher, artifacts_digest(&files.artifacts).hex);
    }
}

static void add_policy(struct pool *pool, const struct installed_policy *policy,
                       const struct pairs *identities, struct today *today)
{
    const char *name = NULL;
    if (!bundle_read_name(pool, policy->path, &name, &(struct error){0})) {
        return;
    }
    const char *key = pool_format(pool, "%s/%s", policy->project, name);
    const char *namesake = pairs_get(&today->editions.by_policy, key);
    const char *identity = policy->signatures ? pairs_get(identities, policy->signatures) : NULL;
    struct hasher hasher = {0};
    hasher_add_text(&hasher, namesake ? namesake : "");
    hasher_add_text(&hasher, identity ? identity : "");
    add_rules(policy, &hasher);
    pairs_set(pool, &today->editions.by_policy, key, finish_edition(pool, &hasher));
    pairs_set(pool, &today->signatures, key, identity && !namesake ? identity : "");
}

/* False while signatures are loading. A run whose policy is not installed goes by all of them. */
static bool survey_today(struct service *service, struct pool *pool, struct today *out)
{
    struct pairs identities = {0};
    struct policy_folder_survey survey;
    struct hasher hasher = {0};
    if (!engines_identities(service->engines, pool, &identities)) {
        return false;
    }
    policy_folder_survey(pool, service->settings.policies, service->settings.signatures, &survey,
                         &(struct error){0});
    LIST_EACH(policy, &survey) {
        add_policy(pool, policy, &identities, out);
    }
    LIST_EACH(identity, &identities) {
        hasher_add_text(&hasher, identity->value);
    }
    out->editions.otherwise = finish_edition(pool, &hasher);
    return true;
}

static bool has_idle_worker(const struct service *service)
{
    return service->phase == PHASE_OPEN && service->runs_at_work < service->settings.workers;
}

/* Returns whether the look was finished. */
static bool look_at(struct service *service, const struct today *today, const struct recheck *due)
{
    AUTO_POOL pool = {0};
    const char *reason = NULL;
    struct error err;
    struct task task = {TASK_RECHECK, due->attempt_id, .caller.actor = "service",
                        .signatures_sha256 =
                            due->policy ? pairs_get(&today->signatures, due->policy) : NULL};
    bool ok = worker_run_task(service, &pool, task, &reason, &err);
    if (!ok) {
        error_record_context(&err, "attempt %s", due->attempt_id);
        log_error(LEVEL_WARNING, "recheck_postponed", &err);
    } else if (reason) {
        log_event(LEVEL_ERROR, "release_rejected",
                  json_pack("{s:s, s:o}", "attempt_id", due->attempt_id, "reason",
                            json_from_text(reason)));
    }
    service->rechecks[ok]++;
    return ok;
}

/* One run at a time, on one node at a time. A node that gets busy leaves the rest to the others. */
static bool look_at_some(struct service *service, struct ledger *ledger, bool *out_goes_on,
                         struct error *err)
{
    static const char name[] = "recheck";
    AUTO_POOL pool = {0};
    AUTO_LEASE lease = {0};
    struct today today = {0};
    struct rechecks all;
    int64_t pause_ms = TURNS_BEFORE_RETRY * MIN(service->settings.recheck_every_ms, HOUR_MS);
    if (!has_idle_worker(service) || lease_is_held(ledger, name) ||
        !survey_today(service, &pool, &today)) {
        return true;
    }
    if (!lease_take(ledger, name, &lease, err) ||
        !rechecks_due(ledger, &pool, &today.editions, pause_ms, &all, err)) {
        return err->code == ERROR_REFUSED;
    }
    for (size_t i = 0; i < all.count && has_idle_worker(service); i++) {
        bool is_finished = look_at(service, &today, &all.items[i]);
        if (!rechecks_mark(ledger, &all.items[i], is_finished, err) || !lease_check(&lease, err)) {
            return false;
        }
        *out_goes_on |= is_finished;
    }
    return true;
}

static void *keep_looking(void *context)
{
    struct service *service = context;
    for (bool goes_on = false;;) {
        struct store *store = NULL;
        struct error err;
        int64_t next_ms = clock_monotonic_ms() + service->settings.recheck_every_ms;
        while (!goes_on && clock_ms_until(next_ms) > 0) {
            poll(NULL, 0, clock_ms_until(next_ms));
        }
        goes_on = false;
        if (!stores_take(&service->stores, &store, &err) ||
            !look_at_some(service, store->ledger, &goes_on, &err)) {
            log_error(LEVEL_ERROR, "upkeep_failed", &err);
        }
        stores_give_back(&service->stores, store);
    }
    return NULL;
}

bool rechecker_start(struct service *service, struct error *err)
{
    return service->settings.recheck_every_ms == 0 || service_spawn(keep_looking, service, err);
}
