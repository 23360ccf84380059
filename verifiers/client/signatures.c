#include "verifiers/client/signatures.h"

#include "base/os/fd.h"
#include "base/os/folder.h"
#include "base/os/install.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

const char default_signatures[] = HOLDGATE_DEFAULT_SIGNATURES;

void fingerprint_add_file(struct hasher *hasher, int dir_fd, const char *name)
{
    struct stat status;
    if (fstatat(dir_fd, name, &status, 0) == 0 && S_ISREG(status.st_mode)) {
        const int64_t facts[] = {(int64_t)status.st_dev, (int64_t)status.st_ino, status.st_size,
                                 status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
        hasher_add_text(hasher, name);
        hasher_add(hasher, facts, sizeof(facts));
    }
}

static void add_folder(struct pool *pool, struct hasher *hasher, const char *folder)
{
    char real[PATH_MAX];
    folder = realpath(folder, real) ? real : folder;
    AUTO_CLOSE int fd = folder_open(AT_FDCWD, folder);
    struct texts names = {0};
    hasher_add_text(hasher, folder);
    if (fd < 0 || !folder_list(pool, fd, &names)) {
        fingerprint_add_file(hasher, AT_FDCWD, folder); /* a single database will do too */
    }
    LIST_EACH(name, &names) {
        if (signatures_include(*name)) {
            fingerprint_add_file(hasher, fd, *name);
        }
    }
}

struct digest signatures_fingerprint(const char *folder)
{
    AUTO_POOL pool = {0};
    struct hasher hasher = {0};
    fingerprint_add_file(&hasher, AT_FDCWD, install_helper_path(&pool, "holdgate-inspect"));
    if (folder) {
        add_folder(&pool, &hasher, folder);
    }
    return hasher_finish(&hasher);
}
