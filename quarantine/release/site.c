#include "quarantine/release/site.h"

#include "base/os/fd.h"
#include "base/os/folder.h"
#include "base/text/path.h"
#include "base/text/text.h"
#include "quarantine/intake/intake.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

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

static bool is_url(const char *path)
{
    const char *mark = strstr(path, "://");
    return mark && mark + 1 == strchr(path, '/');
}

bool site_survey(const struct gate *gate, const struct destination *destination, struct site *out,
                 struct error *err)
{
    struct pool *pool = gate->pool;
    if (is_url(destination->path)) {
        error_record(err, ERROR_USAGE, "cannot release to %s: it is a URL, not a folder",
                     destination->path);
        return error_advise(err, "release to a folder, and upload that");
    }
    const char *path = resolve(pool, destination->path);
    AUTO_CLOSE int fd = folder_open(AT_FDCWD, path);
    struct texts names = {0};
    if (fd >= 0 ? !folder_list(pool, fd, &names) : errno != ENOENT) {
        return unusable(destination->path, err);
    }
    const char *store = gate->store ? gate->store->path : NULL;
    if ((store && (path_is_within(store, path) || path_is_within(path, store))) ||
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

bool site_check_free(const struct site *site, const struct destination *destination,
                     struct error *err)
{
    if (site->occupancy != OCCUPANCY_FILLED || destination->may_replace) {
        return true;
    }
    error_record(err, ERROR_INPUT, "cannot release to %s: it is not empty", destination->path);
    return error_advise(err, "name another folder, or pass --replace to swap it");
}

bool site_holds(struct pool *pool, const struct site *site, const struct artifacts *artifacts)
{
    AUTO_CLOSE int fd = folder_open(AT_FDCWD, site->path);
    struct intake found = {.pool = pool, .max_files = (int64_t)artifacts->count + 1};
    struct error unreadable;
    if (!intake_folder(&found, fd, &unreadable) || !intake_finish(&found, &unreadable)) {
        return false;
    }
    struct digest there = artifacts_digest(&found.artifacts);
    struct digest ours = artifacts_digest(artifacts);
    return found.notes.findings.count == 0 && digest_equal(&there, &ours);
}

/* Releases into one parent take turns, so a staging folder that we find there is a dead one's. */
bool site_enter(struct pool *pool, struct site *site, struct error *err)
{
    site->staging = pool_format(pool, ".%.200s.holdgate-staging", path_base(site->path));
    return (folder_make_parents(AT_FDCWD, site->path, 0777) &&
            (site->parent_fd = folder_open(AT_FDCWD, path_parent(pool, site->path))) >= 0 &&
            (TEMP_FAILURE_RETRY(flock(site->parent_fd, LOCK_EX)) == 0 || errno == EBADF ||
             errno == ENOLCK) &&
            tree_remove(site->parent_fd, site->staging)) ||
           unusable(site->path, err);
}

bool site_stage(const struct site *site, const struct blobs *blobs,
                const struct artifacts *artifacts, struct error *err)
{
    AUTO_CLOSE int fd = mkdirat(site->parent_fd, site->staging, S_IRWXU) == 0
                            ? folder_open(site->parent_fd, site->staging)
                            : -1;
    if (fd < 0) {
        return unusable(site->path, err);
    }
    if (!blobs_lay_out(blobs, artifacts, fd, LAYOUT_COPY, err)) {
        return error_wrap(err, "cannot release to %s", site->path);
    }
    return syncfs(fd) == 0 || error_errno(err, "cannot write to %s", site->path);
}

static bool exchange(const struct site *site, bool undo)
{
    const char *names[] = {site->staging, path_base(site->path)};
    unsigned flags = site->occupancy == OCCUPANCY_FILLED ? RENAME_EXCHANGE : 0;
    return renameat2(site->parent_fd, names[undo], site->parent_fd, names[!undo], flags) == 0;
}

bool site_swap(const struct site *site, struct error *err)
{
    if (!exchange(site, false)) {
        return unusable(site->path, err);
    }
    if (fsync(site->parent_fd) != 0) {
        unusable(site->path, err);
        site_swap_back(site);
        return false;
    }
    return true;
}

void site_swap_back(const struct site *site)
{
    exchange(site, true);
}

bool site_leave(struct site *site)
{
    bool is_tidy = site->parent_fd >= 0 && tree_remove(site->parent_fd, site->staging);
    fd_close(&site->parent_fd);
    return is_tidy;
}
