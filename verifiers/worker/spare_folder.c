#include "verifiers/worker/spare_folder.h"

#include "base/os/fd.h"
#include "base/os/folder.h"
#include "base/text/path.h"
#include "base/text/text.h"
#include "verifiers/malware/log.h"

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

static bool is_empty(const char *path)
{
    AUTO_POOL pool = {0};
    AUTO_CLOSE int fd = folder_open(AT_FDCWD, path);
    struct texts names = {0};
    return fd >= 0 && folder_list(&pool, fd, &names) && names.count == 0;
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
