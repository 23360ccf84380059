/* Turns a list of artifacts back into a tree of files. */
#include "store/blobs/blobs.h"

#include "base/os/fd.h"
#include "base/os/folder.h"
#include "base/os/parallel.h"
#include "base/os/progress.h"
#include "base/text/path.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FOLDER_MODE = 0755,
    FILES_PER_TASK = 256,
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

/* The folder of the last entry, since the next is mostly its neighbour. */
struct cursor {
    int root_fd;
    int fd;
    const char *path;
};

static void cursor_close(struct cursor *cursor)
{
    fd_close(&cursor->fd);
}

static bool cursor_move(struct cursor *cursor, const char *path)
{
    size_t length = (size_t)(path_base(path) - path);
    if (cursor->fd < 0 || (size_t)(path_base(cursor->path) - cursor->path) != length ||
        memcmp(cursor->path, path, length) != 0) {
        fd_close(&cursor->fd);
        cursor->fd = enter_parents(cursor->root_fd, path);
        cursor->path = path;
    }
    return cursor->fd >= 0;
}

struct linking {
    const struct blobs *blobs;
    const struct artifacts *artifacts;
    int root_fd;
    bool *is_linked;
};

/* What it leaves, whatever the reason, is copied afterwards or fails with an error. */
static void link_some(void *context, UNUSED size_t thread, size_t task)
{
    const struct linking *self = context;
    CLEANUP(cursor_close) struct cursor cursor = {self->root_fd, -1};
    size_t end = MIN((task + 1) * FILES_PER_TASK, self->artifacts->count);
    for (size_t i = task * FILES_PER_TASK; i < end; i++) {
        const struct artifact *file = &self->artifacts->items[i];
        self->is_linked[i] =
            file->kind == ARTIFACT_FILE && !file->executable && path_is_plain(file->path) &&
            cursor_move(&cursor, file->path) &&
            blobs_link(self->blobs, &file->sha256, cursor.fd, path_base(file->path));
    }
}

static bool copy_file(const struct blobs *blobs, const struct artifact *file, int dir_fd,
                      struct error *err)
{
    const char *name = path_base(file->path);
    mode_t mode = file->executable ? 0755 : 0644;
    AUTO_CLOSE int fd = openat(dir_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd < 0 || fchmod(fd, mode) != 0) {
        return error_errno(err, "cannot create it");
    }
    return blobs_copy(blobs, &file->sha256, fd, err);
}

static bool place(const struct blobs *blobs, const struct artifact *artifact, struct cursor *cursor,
                  struct error *err)
{
    if (!path_is_plain(artifact->path)) {
        return error_set(err, ERROR_SYSTEM, "its name leaves the folder");
    }
    if (!cursor_move(cursor, artifact->path)) {
        return error_errno(err, "cannot make its folder");
    }
    int dir_fd = cursor->fd;
    const char *name = path_base(artifact->path);
    if (artifact->kind == ARTIFACT_LINK) {
        return symlinkat(artifact->target, dir_fd, name) == 0 || error_errno(err, "cannot link it");
    }
    if (artifact->kind == ARTIFACT_FOLDER) {
        AUTO_CLOSE int fd = enter_folder(dir_fd, name);
        return fd >= 0 || error_errno(err, "cannot make it");
    }
    return copy_file(blobs, artifact, dir_fd, err);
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
    AUTO_POOL pool = {0};
    CLEANUP(cursor_close) struct cursor cursor = {dir_fd, -1};
    bool *is_linked = pool_array(&pool, artifacts->count, sizeof(*is_linked));
    if (layout == LAYOUT_VIEW) {
        parallel_for((artifacts->count + FILES_PER_TASK - 1) / FILES_PER_TASK,
                     parallel_thread_count(), link_some,
                     &(struct linking){blobs, artifacts, dir_fd, is_linked});
    }
    LIST_EACH(artifact, artifacts) {
        progress_at(layout == LAYOUT_COPY ? "copying" : "laying out", artifact->path);
        if (is_linked[artifact - artifacts->items] ? !blobs_check(blobs, &artifact->sha256, err)
                                                   : !place(blobs, artifact, &cursor, err)) {
            return error_wrap(err, "%s", artifact->path);
        }
    }
    return true;
}
