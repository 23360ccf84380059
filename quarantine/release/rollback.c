#include "quarantine/release/rollback.h"

#include "base/os/clock.h"
#include "base/os/fd.h"
#include "base/os/folder.h"
#include "base/text/path.h"
#include "base/text/text.h"
#include "quarantine/lifecycle/permission.h"
#include "quarantine/release/publish.h"
#include "quarantine/release/release.h"
#include "quarantine/review/review.h"
#include "store/ledger/ledger.h"
#include "store/records/publication.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A run that was released can be withdrawn whatever a later round has made of it. */
static bool withdraw(const struct gate *gate, const char *name, const char *reason, struct run *run,
                     struct error *err)
{
    if (!permission_check_role(&gate->caller, REVIEWERS, err) ||
        !gate_load(gate, gate->pool, name, run, err) || !review_check_shown(gate, run, err)) {
        return false;
    }
    enum state state = run_state(run);
    if (state == STATE_ROLLED_BACK) {
        return true;
    }
    if (!state_is_releasable(state) && run_destinations(gate->pool, run).count == 0) {
        return error_set(err, ERROR_CONFLICT,
                         "run %s is %s and was never released, so there is nothing to withdraw",
                         run->request.run_id, state_names[state]);
    }
    LIST_ADD(gate->pool, &run->outcomes,
             (struct outcome){ACTION_ROLLBACK, DECISION_ROLLBACK, gate->caller.actor, reason,
                              run_round(run), .time = clock_now_ms()});
    run_add_transition(gate->pool, run, STATE_ROLLED_BACK,
                       pool_format(gate->pool, "withdrawn by %s", gate->caller.actor));
    return ledger_append(gate->store->ledger, NULL, run, err);
}

static bool still_matches(int dir_fd, const char *name, const struct stat *status,
                          const struct artifact *artifact)
{
    if (artifact->kind == ARTIFACT_LINK) {
        char target[PATH_MAX] = "";
        return readlinkat(dir_fd, name, target, sizeof(target) - 1) > 0 &&
               text_equal(target, artifact->target);
    }
    if (artifact->kind == ARTIFACT_FOLDER || !S_ISREG(status->st_mode)) {
        return artifact->kind == ARTIFACT_FOLDER && S_ISDIR(status->st_mode);
    }
    AUTO_CLOSE int fd = openat(dir_fd, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct digest digest;
    int64_t size = 0;
    struct error unreadable;
    return digest_copy(fd, -1, &digest, &size, &unreadable) &&
           digest_equal(&digest, &artifact->sha256);
}

enum removal {
    REMOVAL_GONE_ALREADY,
    REMOVAL_DONE,
    REMOVAL_KEPT,
};

/* Others have had the folder since, so no link in it is followed. Folders left empty go too. */
static enum removal remove_beneath(int dir_fd, char *path, const struct artifact *artifact)
{
    const char *name = strsep(&path, "/");
    struct stat status;
    if (fstatat(dir_fd, name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
        return errno == ENOENT ? REMOVAL_GONE_ALREADY : REMOVAL_KEPT;
    }
    if (!path) {
        bool is_removed = still_matches(dir_fd, name, &status, artifact) &&
                          unlinkat(dir_fd, name, S_ISDIR(status.st_mode) ? AT_REMOVEDIR : 0) == 0;
        return is_removed ? REMOVAL_DONE : REMOVAL_KEPT;
    }
    AUTO_CLOSE int fd = folder_open(dir_fd, name);
    enum removal removal = fd >= 0 ? remove_beneath(fd, path, artifact) : REMOVAL_KEPT;
    unlinkat(dir_fd, name, AT_REMOVEDIR);
    return removal;
}

/* The files of a run that has taken the folder over since, and stands: not ours to remove. */
static bool find_successor(const struct gate *gate, const char *destination, struct artifacts *out,
                           struct error *err)
{
    const char *attempt_id = NULL;
    struct run last;
    if (!ledger_last_release(gate->store->ledger, gate->pool, destination, &attempt_id, err) ||
        (attempt_id && !gate_load(gate, gate->pool, attempt_id, &last, err))) {
        return false;
    }
    *out = attempt_id && run_state(&last) != STATE_ROLLED_BACK
               ? run_released_files(gate->pool, &last)
               : (struct artifacts){0};
    return true;
}

static void recall_from(const struct gate *gate, const char *place,
                        const struct artifacts *artifacts, const struct artifacts *successor,
                        struct recall *recall)
{
    struct pool *pool = gate->pool;
    const char *destination = release_folder_here(gate, place);
    bool is_elsewhere = !destination;
    AUTO_CLOSE int fd = is_elsewhere ? -1 : folder_open(AT_FDCWD, destination);
    if (fd < 0) {
        if (is_elsewhere || errno != ENOENT) {
            LIST_ADD(pool, &recall->kept, place);
        }
        return;
    }
    LIST_EACH(artifact, artifacts) {
        const struct artifact *theirs = artifacts_find(successor, artifact->path);
        enum removal removal =
            !theirs ? remove_beneath(fd, pool_text(pool, artifact->path), artifact)
            : digest_equal(&theirs->sha256, &artifact->sha256) ? REMOVAL_KEPT
                                                               : REMOVAL_GONE_ALREADY;
        if (removal != REMOVAL_GONE_ALREADY) {
            LIST_ADD(pool, removal == REMOVAL_DONE ? &recall->removed : &recall->kept,
                     path_join(pool, destination, artifact->path));
        }
    }
}

/* What a command printed as its address is no folder of ours, whatever it looks like. */
struct texts recall_folders(struct pool *pool, const struct run *run)
{
    struct texts folders = {0};
    LIST_EACH(outcome, &run->outcomes) {
        if (outcome->destination && !outcome->target) {
            texts_add_once(pool, &folders, outcome->destination);
        }
    }
    return folders;
}

bool gate_rollback(const struct gate *gate, const char *name, const char *reason, struct run *out,
                   struct recall *out_recall, struct error *err)
{
    if (text_is_blank(reason)) {
        return error_set(err, ERROR_USAGE, "a rollback needs a --reason");
    }
    if (!ledger_begin(gate->store->ledger, err) ||
        !ledger_end(gate->store->ledger, withdraw(gate, name, reason, out, err), err)) {
        return false;
    }
    if (out_recall && run_publications(gate->pool, out).count > 0 &&
        !gate_recall_publications(gate, out->request.attempt_id, out, err)) {
        return error_wrap(err, "run %s is withdrawn, but not yet removed", out->request.run_id);
    }
    struct texts destinations = recall_folders(gate->pool, out);
    struct artifacts files = run_released_files(gate->pool, out);
    for (size_t i = 0; out_recall && i < destinations.count; i++) {
        struct artifacts successor;
        if (!find_successor(gate, destinations.items[i], &successor, err)) {
            return false;
        }
        recall_from(gate, destinations.items[i], &files, &successor, out_recall);
    }
    if (out_recall) {
        recall_add_publications(gate->pool, out, out_recall);
    }
    return true;
}
