#include "quarantine/release/destination.h"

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

/* As in s3://bucket and host:/folder. A folder of such a name can be given as ./NAME. */
static bool is_url(const char *path)
{
    const char *mark = strstr(path, ":/");
    return mark && mark + 1 == strchr(path, '/');
}

bool destination_examine(const struct gate *gate, const struct release_target *target,
                         struct destination *out, struct error *err)
{
    struct pool *pool = gate->pool;
    if (is_url(target->path)) {
        error_record(err, ERROR_USAGE, "cannot release to %s: it is a URL, not a folder",
                     target->path);
        return error_advise(err,
                            "name a folder, an s3:// address, or a destination with --publish");
    }
    const char *path = resolve(pool, target->path);
    AUTO_CLOSE int fd = folder_open(AT_FDCWD, path);
    struct texts names = {0};
    if (fd >= 0 ? !folder_list(pool, fd, &names) : errno != ENOENT) {
        return unusable(target->path, err);
    }
    if ((gate->store && node_overlaps(gate->store->node, path)) ||
        path_is_within(resolve(pool, "."), path)) {
        error_record(err, ERROR_INPUT,
                     "cannot release to %s: it overlaps the store or holds the current folder",
                     target->path);
        return error_advise(err,
                            "a release takes the place of its folder, so give it one of its own");
    }
    struct statx status;
    if (fd >= 0 && statx(fd, "", AT_EMPTY_PATH, 0, &status) == 0 &&
        (status.stx_attributes & STATX_ATTR_MOUNT_ROOT)) {
        error_record(err, ERROR_INPUT, "cannot release to %s: it is a mount point", target->path);
        return error_advise(err, "a release takes the place of its folder, so name one inside it");
    }
    out->path = path;
    out->occupancy = fd < 0             ? OCCUPANCY_ABSENT
                     : names.count == 0 ? OCCUPANCY_EMPTY
                                        : OCCUPANCY_FILLED;
    return check_can_create(pool, path, err);
}

bool destination_check_free(const struct destination *destination,
                            const struct release_target *target, struct error *err)
{
    if (destination->occupancy != OCCUPANCY_FILLED || target->may_replace) {
        return true;
    }
    error_record(err, ERROR_INPUT, "cannot release to %s: it is not empty", target->path);
    return error_advise(err, "name another folder, or pass --replace to swap it");
}

bool destination_matches(struct pool *pool, const struct destination *destination,
                         const struct artifacts *artifacts)
{
    AUTO_CLOSE int fd = folder_open(AT_FDCWD, destination->path);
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
bool destination_enter(struct pool *pool, struct destination *destination, struct error *err)
{
    destination->staging =
        pool_format(pool, ".%.200s.holdgate-staging", path_base(destination->path));
    return (folder_make_parents(AT_FDCWD, destination->path, 0777) &&
            (destination->parent_fd =
                 folder_open(AT_FDCWD, path_parent(pool, destination->path))) >= 0 &&
            (TEMP_FAILURE_RETRY(flock(destination->parent_fd, LOCK_EX)) == 0 || errno == EBADF ||
             errno == ENOLCK) &&
            tree_remove(destination->parent_fd, destination->staging)) ||
           unusable(destination->path, err);
}

bool destination_stage(const struct destination *destination, const struct blobs *blobs,
                       const struct artifacts *artifacts, struct error *err)
{
    AUTO_CLOSE int fd = mkdirat(destination->parent_fd, destination->staging, S_IRWXU) == 0
                            ? folder_open(destination->parent_fd, destination->staging)
                            : -1;
    if (fd < 0) {
        return unusable(destination->path, err);
    }
    if (!blobs_lay_out(blobs, artifacts, fd, LAYOUT_COPY, err)) {
        return error_wrap(err, "cannot release to %s", destination->path);
    }
    return syncfs(fd) == 0 || error_errno(err, "cannot write to %s", destination->path);
}

static bool exchange(const struct destination *destination, bool undo)
{
    const char *names[] = {destination->staging, path_base(destination->path)};
    unsigned flags = destination->occupancy == OCCUPANCY_FILLED ? RENAME_EXCHANGE : 0;
    return renameat2(destination->parent_fd, names[undo], destination->parent_fd, names[!undo],
                     flags) == 0;
}

bool destination_swap(const struct destination *destination, struct error *err)
{
    if (!exchange(destination, false)) {
        return unusable(destination->path, err);
    }
    if (fsync(destination->parent_fd) != 0) {
        unusable(destination->path, err);
        destination_swap_back(destination);
        return false;
    }
    return true;
}

void destination_swap_back(const struct destination *destination)
{
    exchange(destination, true);
}

bool destination_leave(struct destination *destination)
{
    bool is_tidy =
        destination->parent_fd >= 0 && tree_remove(destination->parent_fd, destination->staging);
    fd_close(&destination->parent_fd);
    return is_tidy;
}
