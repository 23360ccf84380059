#include "base/os/folder.h"

#include "base/os/fd.h"
#include "base/text/path.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int folder_open(int dir_fd, const char *path)
{
    return openat(dir_fd, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

bool folder_make(int dir_fd, const char *path, mode_t mode)
{
    if (mkdirat(dir_fd, path, mode) == 0 || errno == EEXIST) {
        return true;
    }
    return errno == ENOENT && strchr(path, '/') && folder_make_parents(dir_fd, path, mode) &&
           (mkdirat(dir_fd, path, mode) == 0 || errno == EEXIST);
}

bool folder_make_parents(int dir_fd, const char *path, mode_t mode)
{
    AUTO_POOL pool = {0};
    return !strchr(path, '/') || folder_make(dir_fd, path_parent(&pool, path), mode);
}

bool folder_list(struct pool *pool, int folder_fd, struct texts *out)
{
    AUTO_CLOSE int fd = folder_open(folder_fd, ".");
    DIR *folder = fd >= 0 ? fdopendir(fd) : NULL;
    if (!folder) {
        return false;
    }
    fd_take(&fd);

    for (const struct dirent *entry = NULL; errno = 0, (entry = readdir(folder));) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) {
            LIST_ADD(pool, out, pool_text(pool, entry->d_name));
        }
    }
    int problem = errno;
    closedir(folder);
    texts_sort(out);
    errno = problem;
    return problem == 0;
}

bool folder_sync(int dir_fd, const char *path)
{
    AUTO_CLOSE int fd = openat(dir_fd, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return fd >= 0 && fsync(fd) == 0;
}

/* A folder on the way down, with the names in it that are still to be removed. */
struct level {
    const char *name;
    struct texts pending;
};

struct levels {
    LIST_OF(struct level);
};

static bool step_into(int *fd, const char *name)
{
    int next = folder_open(*fd, name);
    fd_close(fd);
    *fd = next;
    return next >= 0;
}

/* Removes `name` if it holds nothing. Otherwise steps into it and adds a level. */
static bool remove_or_descend(struct pool *pool, int *fd, const char *name, struct levels *levels)
{
    if (unlinkat(*fd, name, 0) == 0 || errno == ENOENT) {
        return true;
    }
    if (errno != EISDIR) {
        return false;
    }
    if (unlinkat(*fd, name, AT_REMOVEDIR) == 0) {
        return true;
    }
    struct level level = {.name = name};
    if (fchmodat(*fd, name, S_IRWXU, 0) != 0 || !step_into(fd, name) ||
        !folder_list(pool, *fd, &level.pending)) {
        return false;
    }
    LIST_ADD(pool, levels, level);
    return true;
}

/* Holds one descriptor and climbs back through "..", so depth costs no stack or descriptors. */
bool tree_remove(int dir_fd, const char *name)
{
    AUTO_POOL pool = {0};
    struct levels levels = {0};
    AUTO_CLOSE int fd = openat(dir_fd, path_parent(&pool, name), O_PATH | O_CLOEXEC);
    bool ok = fd >= 0 && remove_or_descend(&pool, &fd, path_base(name), &levels);
    while (ok && levels.count > 0) {
        struct level *level = LIST_LAST(&levels);
        if (level->pending.count > 0) {
            const char *next = level->pending.items[--level->pending.count];
            ok = remove_or_descend(&pool, &fd, next, &levels);
        } else if (--levels.count > 0) {
            ok = step_into(&fd, "..") && unlinkat(fd, level->name, AT_REMOVEDIR) == 0;
        } else {
            ok = unlinkat(dir_fd, name, AT_REMOVEDIR) == 0;
        }
    }
    return ok;
}

static int64_t meminfo_bytes(const char *meminfo, const char *key)
{
    const char *line = strstr(meminfo, key);
    return line ? strtoll(line + strlen(key), NULL, 10) * KIB : 0;
}

bool sync_is_cheaper_at_once(size_t count, int64_t size)
{
    enum {
        FEW = 16,
        BYTES_WRITTEN_IN_ONE_SYNCS_TIME = 256 * 1024
    };
    AUTO_BUFFER meminfo = {0};
    if (count <= FEW) {
        return false;
    }
    file_read(AT_FDCWD, "/proc/meminfo", (size_t)MIB, &meminfo);
    int64_t unwritten = meminfo_bytes(buffer_text(&meminfo), "\nDirty:") +
                        meminfo_bytes(buffer_text(&meminfo), "\nWriteback:");
    return unwritten - size < (int64_t)count * BYTES_WRITTEN_IN_ONE_SYNCS_TIME;
}
