/* Turns a list of artifacts back into a tree of files. */
#include "store/blobs/blobs.h"

#include "base/os/fd.h"
#include "base/os/folder.h"
#include "base/os/progress.h"
#include "base/text/path.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FOLDER_MODE = 0755
};

/* Modes are set outright, since the caller's umask has no say in them. */
static int enter_folder(int dir_fd, const char *name)
{
    bool is_new = mkdirat(dir_fd, name, FOLDER_MODE) == 0;
    AUTO_CLOSE int fd = is_new || errno == EEXIST ? folder_open(dir_fd, name) : -1;
    return fd >= 0 && (!is_new || fchmod(fd, FOLDER_MODE) == 0) ? fd_take(&fd) : -1;
}

/* One component at a time, none of which may be a link. */
static int enter_parents(int dir_fd, const char *path)
{
    AUTO_POOL pool = {0};
    int fd = fcntl(dir_fd, F_DUPFD_CLOEXEC, 0);
    for (char *rest = pool_text(&pool, path); fd >= 0 && strchr(rest, '/');) {
        AUTO_CLOSE int parent = fd;
        fd = enter_folder(parent, strsep(&rest, "/"));
    }
    return fd;
}

static bool place_file(const struct blobs *blobs, const struct artifact *file, int dir_fd,
                       enum layout layout, struct error *err)
{
    const char *name = path_base(file->path);
    if (layout == LAYOUT_VIEW && !file->executable &&
        blobs_link(blobs, &file->sha256, dir_fd, name)) {
        return blobs_check(blobs, &file->sha256, err);
    }
    mode_t mode = file->executable ? 0755 : 0644;
    AUTO_CLOSE int fd = openat(dir_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd < 0 || fchmod(fd, mode) != 0) {
        return error_errno(err, "cannot create it");
    }
    return blobs_copy(blobs, &file->sha256, fd, err);
}

static bool place(const struct blobs *blobs, const struct artifact *artifact, int root_fd,
                  enum layout layout, struct error *err)
{
    if (!path_is_plain(artifact->path)) {
        return error_set(err, ERROR_SYSTEM, "its name leaves the folder");
    }
    AUTO_CLOSE int dir_fd = enter_parents(root_fd, artifact->path);
    if (dir_fd < 0) {
        return error_errno(err, "cannot make its folder");
    }
    const char *name = path_base(artifact->path);
    if (artifact->kind == ARTIFACT_LINK) {
        return symlinkat(artifact->target, dir_fd, name) == 0 || error_errno(err, "cannot link it");
    }
    if (artifact->kind == ARTIFACT_FOLDER) {
        AUTO_CLOSE int fd = enter_folder(dir_fd, name);
        return fd >= 0 || error_errno(err, "cannot make it");
    }
    return place_file(blobs, artifact, dir_fd, layout, err);
}

bool blobs_lay_out(const struct blobs *blobs, const struct artifacts *artifacts, int dir_fd,
                   enum layout layout, struct error *err)
{
    if (fchmod(dir_fd, FOLDER_MODE) != 0) {
        return error_errno(err, "cannot set a folder's mode");
    }
    if (!blobs_fetch_files(blobs->store, artifacts, err)) {
        return false;
    }
    PROGRESS_SCOPE;
    LIST_EACH(artifact, artifacts) {
        progress_at(layout == LAYOUT_COPY ? "copying" : "laying out", artifact->path);
        if (!place(blobs, artifact, dir_fd, layout, err)) {
            return error_wrap(err, "%s", artifact->path);
        }
    }
    return true;
}
