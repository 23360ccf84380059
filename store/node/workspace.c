#include "store/node/workspace.h"

#include "base/os/fd.h"
#include "base/os/folder.h"
#include "base/text/path.h"
#include "store/node/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static bool make_locked(const char *path, struct workspace *out, struct error *err)
{
    if (mkdir(path, S_IRWXU) != 0) {
        return errno == EEXIST ? error_set(err, ERROR_REFUSED, "another process is working on %s",
                                           path_base(path))
                               : error_errno(err, "cannot make %s", path);
    }
    *out = (struct workspace){.path = path, .fd = folder_open(AT_FDCWD, path)};
    return (out->fd >= 0 && TEMP_FAILURE_RETRY(flock(out->fd, LOCK_EX)) == 0) ||
           error_errno(err, "cannot lock %s", path);
}

static bool create_temporary(struct pool *pool, const char *name, struct workspace *out,
                             struct error *err)
{
    const char *wanted = getenv("TMPDIR");
    char folder[PATH_MAX];
    if (!realpath(wanted && *wanted ? wanted : "/tmp", folder)) {
        return error_errno(err, "cannot use TMPDIR");
    }
    return make_locked(pool_format(pool, "%s/holdgate-%s", folder, name), out, err);
}

/* While the result is open, a sweep cannot see a new folder before its owner has locked it. */
static int lock_workspaces(const struct node_folder *node)
{
    AUTO_CLOSE int fd = folder_open(node->dir_fd, "work");
    return fd >= 0 && TEMP_FAILURE_RETRY(flock(fd, LOCK_EX)) == 0 ? fd_take(&fd) : -1;
}

/* True too if it cannot be told, so that a running job never loses its files. */
static bool is_in_use(int work_fd, const char *name)
{
    AUTO_CLOSE int fd = folder_open(work_fd, name);
    return fd >= 0 ? flock(fd, LOCK_SH | LOCK_NB) != 0 : errno != ENOENT && errno != ENOTDIR;
}

bool workspace_create(const struct node_folder *node, struct pool *pool, const char *name,
                      struct workspace *out, struct error *err)
{
    if (!node) {
        return create_temporary(pool, name, out, err);
    }
    AUTO_CLOSE int work_fd = lock_workspaces(node);
    if (work_fd < 0) {
        return error_errno(err, "cannot lock %s/work", node->path);
    }
    if (!is_in_use(work_fd, name)) {
        tree_remove(work_fd, name);
    }
    return make_locked(pool_format(pool, "%s/work/%s", node->path, name), out, err);
}

void workspace_remove(struct workspace *workspace)
{
    if (workspace->path) {
        tree_remove(AT_FDCWD, workspace->path);
        fd_close(&workspace->fd);
        workspace->path = NULL;
    }
}

bool workspace_make_folder(const struct workspace *workspace, struct pool *pool, const char *stem,
                           const char **out_path, struct error *err)
{
    char *path = pool_format(pool, "%s/%s-XXXXXX", workspace->path, stem);
    if (!mkdtemp(path)) {
        return error_errno(err, "cannot make a folder in %s", workspace->path);
    }
    *out_path = path;
    return true;
}

int workspace_visit(const char *store_location, const char *name)
{
    AUTO_POOL pool = {0};
    return folder_open(AT_FDCWD, pool_format(&pool, "%s/work/%s", store_location, name));
}

void workspaces_sweep(const struct node_folder *node)
{
    AUTO_POOL pool = {0};
    AUTO_CLOSE int work_fd = lock_workspaces(node);
    struct texts names = {0};
    folder_list(&pool, work_fd, &names);
    LIST_EACH(name, &names) {
        if (!is_in_use(work_fd, *name)) {
            tree_remove(work_fd, *name);
        }
    }
}

bool node_overlaps(const struct node_folder *node, const char *real_path)
{
    return path_is_within(node->path, real_path) || path_is_within(real_path, node->path);
}

bool node_is(const struct node_folder *node, const struct stat *status)
{
    struct stat own;
    return fstat(node->dir_fd, &own) == 0 && own.st_dev == status->st_dev &&
           own.st_ino == status->st_ino;
}
