#include "store/node/workspace.h"

#include "base/os/fd.h"
#include "base/os/folder.h"
#include "base/os/interrupt.h"
#include "base/text/path.h"
#include "store/ledger/sqlite/sql.h"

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
    *out = (struct workspace){.path = path, .fd = folder_open(AT_FDCWD, path), .bell_fd = -1};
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

bool workspace_create(const struct store *store, struct pool *pool, const char *name,
                      struct workspace *out, struct error *err)
{
    if (!store) {
        return create_temporary(pool, name, out, err);
    }
    /* Under the store's lock, a sweep cannot see the folder before it is locked. */
    const char *path = pool_format(pool, "%s/work/%s", store->path, name);
    bool ok = sql_lock(store, err);
    if (ok && access(path, F_OK) == 0 && !workspace_is_live(store, name)) {
        tree_remove(AT_FDCWD, path);
    }
    ok = ok && make_locked(path, out, err);
    sql_unlock(store);
    return ok;
}

void workspace_remove(struct workspace *workspace)
{
    if (workspace->path) {
        tree_remove(AT_FDCWD, workspace->path);
        fd_close(&workspace->bell_fd);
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

int workspace_visit(const char *store_path, const char *name)
{
    AUTO_POOL pool = {0};
    return folder_open(AT_FDCWD, pool_format(&pool, "%s/work/%s", store_path, name));
}

bool workspace_is_live(const struct store *store, const char *name)
{
    AUTO_POOL pool = {0};
    AUTO_CLOSE int fd = folder_open(store->dir_fd, pool_format(&pool, "work/%s", name));
    /* In doubt it lives: better a late clean-up than one under a running job. */
    return fd >= 0 ? flock(fd, LOCK_SH | LOCK_NB) != 0 : errno != ENOENT;
}

void workspaces_sweep(const struct store *store)
{
    AUTO_POOL pool = {0};
    AUTO_CLOSE int work_fd = folder_open(store->dir_fd, "work");
    struct texts names = {0};
    struct error ignored;
    if (!sql_lock(store, &ignored)) {
        return;
    }
    folder_list(&pool, work_fd, &names);
    LIST_EACH(name, &names) {
        if (!workspace_is_live(store, *name)) {
            tree_remove(work_fd, *name);
        }
    }
    sql_unlock(store);
}

/* A FIFO that raises SIGIO. A process id would be no use across namespaces, and could be stale. */
void workspace_listen(struct workspace *workspace)
{
    interrupt_arm();
    mkfifoat(workspace->fd, "bell", 0600);
    workspace->bell_fd = openat(workspace->fd, "bell", O_RDWR | O_CLOEXEC);
    fcntl(workspace->bell_fd, F_SETOWN, getpid());
    fcntl(workspace->bell_fd, F_SETFL, O_ASYNC);
}

void workspace_ring(const struct store *store, const char *name)
{
    AUTO_POOL pool = {0};
    AUTO_CLOSE int fd = openat(store->dir_fd, pool_format(&pool, "work/%s/bell", name),
                               O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    fd_write_all(fd, "", 1);
}
