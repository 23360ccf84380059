#include "quarantine/release/release.h"

#include "base/data/map.h"
#include "base/os/clock.h"
#include "base/os/environment.h"
#include "base/os/interrupt.h"
#include "base/text/path.h"
#include "base/text/text.h"
#include "quarantine/lifecycle/chain.h"
#include "quarantine/policy/policy.h"
#include "quarantine/release/destination.h"
#include "quarantine/release/publisher.h"
#include "store/ledger/ledger.h"
#include "store/ledger/pending_releases.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

bool release_check_target(const struct gate *gate, const struct release_target *target,
                          const struct artifacts *artifacts, struct error *err)
{
    struct destination destination;
    if (target->path && text_starts_with(target->path, S3_SCHEME)) {
        return publisher_for_bucket(gate->pool, target->path, false, &(struct publisher){0}, err);
    }
    if (!target->path) {
        return !target->may_replace || error_set(err, ERROR_USAGE, "--replace needs --release-to");
    }
    return destination_examine(gate, target, &destination, err) &&
           (destination_check_free(&destination, target, err) ||
            (artifacts && destination_matches(gate->pool, &destination, artifacts)));
}

bool release_check_path(const struct gate *gate, const struct release_target *target,
                        struct error *err)
{
    struct release_target any = {target->path, target->path || target->may_replace};
    return release_check_target(gate, &any, NULL, err);
}

#define HOST_URL "file://"

static const char *place_of(const struct gate *gate, const char *path)
{
    return gate->store->is_shared && path
               ? pool_format(gate->pool, HOST_URL "%s%s", host_name(gate->pool), path)
               : path;
}

const char *release_folder_here(const struct gate *gate, const char *place)
{
    const char *root = place_of(gate, "/");
    return text_starts_with(place, root) ? place + strlen(root) - 1 : NULL;
}

static bool check_releasable(const struct gate *gate, const struct run *run, struct error *err)
{
    const struct transition *now = LIST_LAST(&run->history);
    const char *withdrawn = NULL;
    if (!chain_find_withdrawn(gate, gate->pool, run, &withdrawn, err)) {
        return false;
    }
    if (withdrawn) {
        return error_set(err, ERROR_REFUSED, "run %s is built on run %s, which was withdrawn",
                         run->request.run_id, withdrawn);
    }
    return state_is_releasable(now->state) ||
           error_set(err, ERROR_REFUSED, "run %s is %s, so it cannot be released%s%s",
                     run->request.run_id, state_names[now->state], now->reason ? ": " : "",
                     now->reason ? now->reason : "");
}

static bool check_fresh(const struct run *run, struct error *err)
{
    if (!run_is_stale(run)) {
        return true;
    }
    int64_t age_ms = clock_now_ms() - run_last_checked_at(run);
    if (age_ms < 0) {
        error_record(err, ERROR_REFUSED, "the verification of run %s is dated in the future, at %s",
                     run->request.run_id, time_format(run_last_checked_at(run)).text);
    } else {
        error_record(err, ERROR_REFUSED, "run %s was verified %s ago, and its policy allows %s",
                     run->request.run_id, duration_format(age_ms).text,
                     duration_format(LIST_LAST(&run->rounds)->release_within_ms).text);
    }
    return error_advise(err, "run `holdgate reverify %s` first", run->request.run_id);
}

bool release_check_allowed(const struct gate *gate, const struct run *run, struct error *err)
{
    return check_releasable(gate, run, err) && ledger_check_newest(gate->store->ledger, run, err) &&
           run_check_bytes_kept(run, err) && check_fresh(run, err);
}

static bool record(const struct gate *gate, struct run *run, const char *path, struct error *err)
{
    struct outcome release = {ACTION_RELEASE,     run_release_decision(run),
                              gate->caller.actor, "released",
                              run_round(run),     path,
                              clock_now_ms()};
    LIST_ADD(gate->pool, &run->outcomes, release);
    return ledger_append(gate->store->ledger, NULL, run, err);
}

/* The state is read again under the ledger's lock, so nothing can withdraw the run in between. */
static bool publish(const struct gate *gate, const struct destination *destination, bool is_there,
                    struct run *run, struct error *err)
{
    if (!ledger_begin(gate->store->ledger, err)) {
        return false;
    }
    bool is_swapped = false;
    bool ok = gate_load(gate, gate->pool, run->request.attempt_id, run, err) &&
              check_releasable(gate, run, err) &&
              ledger_check_newest(gate->store->ledger, run, err);
    if (ok && !is_there) {
        ok = is_swapped = destination_swap(destination, err);
    }
    struct texts earlier = ok ? run_destinations(gate->pool, run) : (struct texts){0};
    const char *place = place_of(gate, destination->path);
    ok = ok && ((is_there && texts_have(&earlier, place)) || record(gate, run, place, err));
    ok = ledger_end(gate->store->ledger, ok, err);
    /*
     * If the ledger's answer was lost, the files stay, and recovery sees that they are on record.
     */
    if (!ok && is_swapped && err->errnum != ECONNRESET) {
        destination_swap_back(destination);
    }
    return ok;
}

/* A pending release that is not over stays on file, for release_recover to look into. */
static void leave(const struct gate *gate, struct destination *destination,
                  const struct pending_release *pending_release, bool is_over)
{
    struct error left_for_next_time;
    if (destination_leave(destination) && is_over) {
        pending_releases_remove(gate->store->ledger, pending_release, &left_for_next_time);
    }
}

/* Sets `*out_is_there` if the artifacts are there already. Otherwise the destination is free for
 * them. */
static bool approach(const struct gate *gate, const struct release_target *target,
                     const struct artifacts *artifacts, struct destination *destination,
                     bool *out_is_there, struct error *err)
{
    if (!destination_examine(gate, target, destination, err) ||
        !destination_enter(gate->pool, destination, err) ||
        !destination_examine(gate, target, destination, err)) {
        return false;
    }
    *out_is_there = destination->occupancy == OCCUPANCY_FILLED &&
                    destination_matches(gate->pool, destination, artifacts);
    return *out_is_there || destination_check_free(destination, target, err);
}

bool gate_release(const struct gate *gate, const char *name, const struct release_target *target,
                  struct run *out, struct error *err)
{
    struct destination destination = {.parent_fd = -1};
    interrupt_arm();
    if (!gate_load_pinned(gate, gate->pool, name, out, err) ||
        !release_check_allowed(gate, out, err)) {
        return false;
    }
    struct artifacts files = run_released_files(gate->pool, out);
    bool is_there = false;
    bool ok = approach(gate, target, &files, &destination, &is_there, err);
    struct pending_release pending_release = {out->request.attempt_id,
                                              place_of(gate, destination.path), gate->caller.actor};
    if (ok && !is_there) {
        ok = pending_releases_add(gate->store->ledger, &pending_release, err) &&
             destination_stage(&destination, &(struct blobs){gate->store}, &files, err);
    }
    ok = ok && publish(gate, &destination, is_there, out, err);
    leave(gate, &destination, &pending_release, ok);
    return ok;
}

static bool record_elsewhere(const struct gate *gate, const char *name, const char *place,
                             struct run *run, struct error *err)
{
    if (!gate_load(gate, gate->pool, name, run, err) || !release_check_allowed(gate, run, err)) {
        return false;
    }
    struct texts earlier = run_destinations(gate->pool, run);
    return texts_have(&earlier, place) || record(gate, run, place, err);
}

bool gate_release_elsewhere(const struct gate *gate, const char *name, const char *host,
                            const char *folder, struct run *out, struct error *err)
{
    if (!text_is_name(host, "-_.")) {
        return error_set(err, ERROR_USAGE, "\"%s\" is not the name of a host", host);
    }
    const char *place = pool_format(gate->pool, "%s:%s", host, folder);
    /* `rollback --remove` must never take it for a folder of ours. */
    if (text_starts_with(place, HOST_URL)) {
        return error_set(err, ERROR_USAGE, "\"%s\" is not a host and a folder", place);
    }
    return ledger_begin(gate->store->ledger, err) &&
           ledger_end(gate->store->ledger, record_elsewhere(gate, name, place, out, err), err);
}

bool release_check_downloadable(const struct gate *gate, const struct run *run, struct error *err)
{
    return release_check_allowed(gate, run, err) &&
           (run_outcome(run, ACTION_RELEASE) ||
            error_set(err, ERROR_REFUSED, "run %s is %s, but has not been released yet",
                      run->request.run_id, state_names[run_state(run)]));
}

struct artifacts release_distinct_files(struct pool *pool, const struct artifacts *artifacts)
{
    AUTO_POOL scratch = {0};
    struct map seen = {0};
    struct artifacts files = {0};
    LIST_EACH(file, artifacts) {
        if (file->kind == ARTIFACT_FILE && !map_get(&seen, file->sha256.hex)) {
            map_put(&scratch, &seen, file->sha256.hex, file);
            LIST_ADD(pool, &files, *file);
        }
    }
    return files;
}

bool release_copy_out(const struct gate *gate, const struct blobs *blobs,
                      const struct artifacts *artifacts, const struct release_target *target,
                      struct error *err)
{
    struct destination destination = {.parent_fd = -1};
    bool is_there = false;
    bool ok = approach(gate, target, artifacts, &destination, &is_there, err) &&
              (is_there || (destination_stage(&destination, blobs, artifacts, err) &&
                            destination_swap(&destination, err)));
    destination_leave(&destination);
    return ok;
}

/* Records a release whose files arrived, and otherwise only clears up after it. */
static void recover_pending_release(const struct gate *gate,
                                    const struct pending_release *pending_release)
{
    struct gate releaser = {gate->pool, gate->store, .caller.actor = pending_release->actor};
    struct destination destination = {
        .path = release_folder_here(gate, pending_release->destination), .parent_fd = -1};
    struct run run;
    struct error err;
    if (access(path_parent(gate->pool, destination.path), F_OK) != 0 && errno == ENOENT) {
        pending_releases_remove(gate->store->ledger, pending_release, &err);
        return;
    }
    bool is_over = destination_enter(gate->pool, &destination, &err) &&
                   gate_load(gate, gate->pool, pending_release->attempt_id, &run, &err);
    struct artifacts files = is_over ? run_released_files(gate->pool, &run) : (struct artifacts){0};
    is_over = is_over && (!destination_matches(gate->pool, &destination, &files) ||
                          publish(&releaser, &destination, true, &run, &err) ||
                          err.code == ERROR_REFUSED || err.code == ERROR_CONFLICT);
    leave(gate, &destination, pending_release, is_over);
}

void release_recover(const struct gate *gate)
{
    struct pending_releases pending_releases = {0};
    struct error left_for_next_time;
    pending_releases_list(gate->store->ledger, gate->pool, &pending_releases, &left_for_next_time);
    LIST_EACH(pending_release, &pending_releases) {
        if (release_folder_here(gate, pending_release->destination) &&
            !lease_is_pinned(gate->store->ledger, pending_release->attempt_id)) {
            recover_pending_release(gate, pending_release);
        }
    }
}
