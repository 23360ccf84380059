#include "verifiers/worker/spare_folder.h"

#include "base/os/fd.h"
#include "base/os/folder.h"
#include "base/text/path.h"
#include "base/text/text.h"
#include "verifiers/malware/log.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define INTERPOSED __attribute__((visibility("default")))

static const char *home;
static _Thread_local char spare[PATH_MAX];

void spare_folders_keep_in(const char *scratch)
{
    home = scratch;
}

static bool is_at_home(const char *path)
{
    AUTO_POOL pool = {0};
    return home && text_equal(path_parent(&pool, path), home);
}

/* This runs once for every file, and takes half as many system calls as folder_list. */
static bool is_empty(const char *path)
{
    AUTO_CLOSE int fd = folder_open(AT_FDCWD, path);
    struct dirent64 entries[2];
    ssize_t size = 0;
    while ((size = getdents64(fd, entries, sizeof(entries))) > 0) {
        for (ssize_t at = 0; at < size;) {
            const struct dirent64 *entry = (const void *)((const char *)entries + at);
            if (!text_is_one_of(entry->d_name, ". ..")) {
                return false;
            }
            at += entry->d_reclen;
        }
    }
    return size == 0;
}

static bool take_spare(const char *path)
{
    if (!spare[0] || !is_at_home(path)) {
        return false;
    }
    bool ok = rename(spare, path) == 0;
    spare[0] = '\0';
    return ok;
}

INTERPOSED int mkdir(const char *path, mode_t mode)
{
    int status = take_spare(path) ? 0 : mkdirat(AT_FDCWD, path, mode);
    engine_log_errno(status != 0 ? errno : 0);
    return status;
}

INTERPOSED int rmdir(const char *path)
{
    if (spare[0] || !is_at_home(path) || !is_empty(path)) {
        return unlinkat(AT_FDCWD, path, AT_REMOVEDIR);
    }
    snprintf(spare, sizeof(spare), "%s", path);
    return 0;
}
