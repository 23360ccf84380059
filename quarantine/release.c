#include "quarantine/release.h"

#include "base/os/clock.h"
#include "base/os/fd.h"
#include "base/os/folder.h"
#include "base/os/interrupt.h"
#include "base/text/path.h"
#include "base/text/text.h"
#include "quarantine/intake.h"
#include "quarantine/policy/bundle.h"
#include "store/departures.h"
#include "store/ledger.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum occupancy {
    OCCUPANCY_ABSENT,
    OCCUPANCY_EMPTY,
    OCCUPANCY_FILLED,
};

struct site {
    const char *path; /* absolute, with links resolved as far as it exists */
    enum occupancy occupancy;
    int parent_fd;
    const char *staging; /* a sibling, so that one rename puts it in place */
};

static const char *resolve(struct pool *pool, const char *path)
{
    char real[PATH_MAX];
    if (realpath(path, real)) {
        return pool_text(pool, real);
    }
    path = path_normalize(pool, path);
    const char *parent = path_parent(pool, path);
    return text_equal(parent, path) ? path
                                    : path_join(pool, resolve(pool, parent), path_base(path));
}

static bool unusable(const char *path, struct error *err)
{
    error_record_errno(err, "cannot release to %s", path);
    return errno != ENOSPC && errno != EIO && errno != EDQUOT && error_blame(err, ERROR_INPUT);
}

static bool check_can_create(struct pool *pool, const char *path, struct error *err)
{
    const char *above = path_parent(pool, path);
    while (access(above, F_OK) != 0 && errno == ENOENT && !text_equal(above, ".")) {
        above = path_parent(pool, above);
    }
    return access(above, W_OK | X_OK) == 0 || unusable(path, err);
}

static bool survey(const struct gate *gate, const struct destination *destination, struct site *out,
                   struct error *err)
{
    struct pool *pool = gate->pool;
    const char *path = resolve(pool, destination->path);
    AUTO_CLOSE int fd = folder_open(AT_FDCWD, path);
    struct texts names = {0};
    if (fd >= 0 ? !folder_list(pool, fd, &names) : errno != ENOENT) {
        return unusable(destination->path, err);
    }
    if (path_is_within(gate->store->path, path) || path_is_within(path, gate->store->path) ||
        path_is_within(resolve(pool, "."), path)) {
        error_record(err, ERROR_INPUT,
                     "cannot release to %s: it overlaps the store or holds the current folder",
                     destination->path);
        return error_advise(err,
                            "a release takes the place of its folder, so give it one of its own");
    }
    struct statx status;
    if (fd >= 0 && statx(fd, "", AT_EMPTY_PATH, 0, &status) == 0 &&
        (status.stx_attributes & STATX_ATTR_MOUNT_ROOT)) {
        error_record(err, ERROR_INPUT, "cannot release to %s: it is a mount point",
                     destination->path);
        return error_advise(err, "a release takes the place of its folder, so name one inside it");
    }
    out->path = path;
    out->occupancy = fd < 0             ? OCCUPANCY_ABSENT
                     : names.count == 0 ? OCCUPANCY_EMPTY
                                        : OCCUPANCY_FILLED;
    return check_can_create(pool, path, err);
}

static bool occupied(const struct destination *destination, struct error *err)
{
    error_record(err, ERROR_INPUT, "cannot release to %s: it is not empty", destination->path);
    return error_advise(err, "name another folder, or pass --replace to swap it");
}

static bool holds(struct pool *pool, const char *path, const struct artifacts *artifacts)
{
    AUTO_CLOSE int fd = folder_open(AT_FDCWD, path);
    struct intake found = {.pool = pool, .max_files = (int64_t)artifacts->count + 1};
    struct error unreadable;
    if (!intake_folder(&found, fd, &unreadable) || !intake_finish(&found, &unreadable)) {
        return false;
    }
    struct digest there = artifacts_digest(&found.artifacts);
    struct digest ours = artifacts_digest(artifacts);
    return found.notes.findings.count == 0 && digest_equal(&there, &ours);
}

bool release_check_destination(const struct gate *gate, const struct destination *destination,
                               const struct artifacts *artifacts, struct error *err)
{
    struct site site;
    if (!destination->path) {
        return !destination->may_replace ||
               error_set(err, ERROR_USAGE, "--replace needs --release-to");
    }
    return survey(gate, destination, &site, err) &&
           (site.occupancy != OCCUPANCY_FILLED || destination->may_replace ||
            (artifacts && holds(gate->pool, site.path, artifacts)) || occupied(destination, err));
}

static bool check_releasable(const struct run *run, struct error *err)
{
    const struct transition *now = LIST_LAST(&run->history);
    return state_is_releasable(now->state) ||
           error_set(err, ERROR_REFUSED, "run %s is %s, so it cannot be released%s%s",
                     run->request.run_id, state_names[now->state], now->reason ? ": " : "",
                     now->reason ? now->reason : "");
}

static bool check_fresh(const struct gate *gate, const struct run *run, struct error *err)
{
    struct policy policy;
    if (!bundle_read_stored(gate->pool, &(struct blobs){gate->store}, run, &policy, err)) {
        return false;
    }
    int64_t age_ms = clock_now_ms() - run_verified_at(run);
    if (age_ms > policy.release_within_ms) {
        error_record(err, ERROR_REFUSED, "run %s was verified %s ago, and its policy allows %s",
                     run->request.run_id, duration_format(age_ms).text,
                     duration_format(policy.release_within_ms).text);
        return error_advise(err, "run `holdgate reverify %s` first", run->request.run_id);
    }
    return true;
}

bool release_check_allowed(const struct gate *gate, const struct run *run, struct error *err)
{
    return check_releasable(run, err) && ledger_check_newest(gate->store, run, err) &&
           run_check_bytes_kept(run, err) && check_fresh(gate, run, err);
}

/* Releases into one parent take turns, so a staging folder that we find there is a dead one's. */
static bool enter_parent(struct pool *pool, struct site *site, struct error *err)
{
    site->staging = pool_format(pool, ".%.200s.holdgate-staging", path_base(site->path));
    return (folder_make_parents(AT_FDCWD, site->path, 0777) &&
            (site->parent_fd = folder_open(AT_FDCWD, path_parent(pool, site->path))) >= 0 &&
            (TEMP_FAILURE_RETRY(flock(site->parent_fd, LOCK_EX)) == 0 || errno == EBADF ||
             errno == ENOLCK) &&
            tree_remove(site->parent_fd, site->staging)) ||
           unusable(site->path, err);
}

static bool stage(const struct gate *gate, const struct site *site,
                  const struct artifacts *artifacts, struct error *err)
{
    AUTO_CLOSE int fd = mkdirat(site->parent_fd, site->staging, S_IRWXU) == 0
                            ? folder_open(site->parent_fd, site->staging)
                            : -1;
    if (fd < 0) {
        return unusable(site->path, err);
    }
    if (!blobs_lay_out(&(struct blobs){gate->store}, artifacts, fd, LAYOUT_COPY, err)) {
        return error_wrap(err, "cannot release to %s", site->path);
    }
    return syncfs(fd) == 0 || error_errno(err, "cannot write to %s", site->path);
}

/* Puts the staged folder in place, or with `undo` takes it back. */
static bool swap(const struct site *site, bool undo)
{
    const char *names[] = {site->staging, path_base(site->path)};
    unsigned flags = site->occupancy == OCCUPANCY_FILLED ? RENAME_EXCHANGE : 0;
    return renameat2(site->parent_fd, names[undo], site->parent_fd, names[!undo], flags) == 0;
}

static bool record(const struct gate *gate, struct run *run, const char *path, struct error *err)
{
    struct outcome release = {
        ACTION_RELEASE, run_release_decision(run), gate->actor, "released", run_round(run), path,
        clock_now_ms()};
    LIST_ADD(gate->pool, &run->outcomes, release);
    return ledger_save(gate->store, run, err);
}

/* The state is read again under the ledger's lock, so nothing can withdraw the run in between. */
static bool publish(const struct gate *gate, const struct site *site, bool is_there,
                    struct run *run, struct error *err)
{
    if (!ledger_begin(gate->store, err)) {
        return false;
    }
    bool is_swapped = false;
    bool ok = ledger_load(gate->store, gate->pool, run->request.attempt_id, run, err) &&
              check_releasable(run, err) && ledger_check_newest(gate->store, run, err);
    if (ok && !is_there) {
        is_swapped = swap(site, false);
        ok = (is_swapped && fsync(site->parent_fd) == 0) || unusable(site->path, err);
    }
    struct texts earlier = ok ? run_destinations(gate->pool, run) : (struct texts){0};
    ok = ok &&
         ((is_there && texts_have(&earlier, site->path)) || record(gate, run, site->path, err));
    ok = ledger_end(gate->store, ok, err);
    if (!ok && is_swapped) {
        swap(site, true);
    }
    return ok;
}

/* A departure that is not over stays on file, for release_settle to look into. */
static void leave(const struct gate *gate, struct site *site, const struct departure *departure,
                  bool is_over)
{
    struct error left_for_next_time;
    if (site->parent_fd >= 0 && tree_remove(site->parent_fd, site->staging) && is_over) {
        departures_remove(gate->store, departure, &left_for_next_time);
    }
    fd_close(&site->parent_fd);
}

bool gate_release(const struct gate *gate, const char *name, const struct destination *destination,
                  struct run *out, struct error *err)
{
    struct site site = {.parent_fd = -1};
    interrupt_arm();
    if (!ledger_hold(gate->store, gate->pool, name, out, err) ||
        !release_check_allowed(gate, out, err)) {
        return false;
    }
    bool ok = survey(gate, destination, &site, err) && enter_parent(gate->pool, &site, err) &&
              survey(gate, destination, &site, err);

    struct departure departure = {out->request.attempt_id, site.path, gate->actor};
    bool is_there =
        ok && site.occupancy == OCCUPANCY_FILLED && holds(gate->pool, site.path, &out->artifacts);
    if (ok && !is_there) {
        ok = (site.occupancy != OCCUPANCY_FILLED || destination->may_replace ||
              occupied(destination, err)) &&
             departures_add(gate->store, &departure, err) &&
             stage(gate, &site, &out->artifacts, err);
    }
    ok = ok && publish(gate, &site, is_there, out, err);
    leave(gate, &site, &departure, ok);
    return ok;
}

/* Records a release whose files arrived, and otherwise only clears up after it. */
static void settle_departure(const struct gate *gate, const struct departure *departure)
{
    struct gate releaser = {gate->pool, gate->store, .actor = departure->actor};
    struct site site = {.path = departure->destination, .parent_fd = -1};
    struct run run;
    struct error err;
    if (access(path_parent(gate->pool, site.path), F_OK) != 0 && errno == ENOENT) {
        departures_remove(gate->store, departure, &err);
        return;
    }
    bool is_over = enter_parent(gate->pool, &site, &err) &&
                   ledger_load(gate->store, gate->pool, departure->attempt_id, &run, &err) &&
                   (!holds(gate->pool, site.path, &run.artifacts) ||
                    publish(&releaser, &site, true, &run, &err) || err.code == ERROR_REFUSED ||
                    err.code == ERROR_USAGE);
    leave(gate, &site, departure, is_over);
}

void release_settle(const struct gate *gate)
{
    struct departures departures = {0};
    struct error left_for_next_time;
    departures_list(gate->store, gate->pool, &departures, &left_for_next_time);
    LIST_EACH(departure, &departures) {
        if (!store_is_held(gate->store, departure->attempt_id)) {
            settle_departure(gate, departure);
        }
    }
}
