#include "runner/confine/landlock.h"

#include "base/os/fd.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Newer than the oldest headers that we build with. */
#define RIGHT_REFER (UINT64_C(1) << 13)
#define RIGHT_TRUNCATE (UINT64_C(1) << 14)
#define SCOPE_ABSTRACT_SOCKETS_AND_SIGNALS UINT64_C(3)

struct ruleset {
    uint64_t handled_access_fs;
    uint64_t handled_access_net;
    uint64_t scoped;
};

#define READ_RIGHTS \
    (LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR)
#define FILE_RIGHTS                                                                              \
    (LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE | \
     RIGHT_TRUNCATE)

int landlock_version(void)
{
    long version = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    return (int)MAX(version, 0);
}

bool landlock_scopes_signals(void)
{
    return landlock_version() >= 6;
}

static uint64_t rights_known_to(int version)
{
    return (RIGHT_REFER - 1) | (version >= 2 ? RIGHT_REFER : 0) |
           (version >= 3 ? RIGHT_TRUNCATE : 0);
}

static bool add_grant(int ruleset_fd, uint64_t known, const struct grant *grant)
{
    AUTO_CLOSE int fd = open(grant->path, O_PATH | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0) {
        return false;
    }
    uint64_t rights = grant->access == ACCESS_READ ? READ_RIGHTS : known;
    struct landlock_path_beneath_attr rule = {
        .allowed_access = S_ISDIR(status.st_mode) ? rights : rights & FILE_RIGHTS,
        .parent_fd = fd,
    };
    return syscall(SYS_landlock_add_rule, ruleset_fd, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0;
}

bool landlock_enforce(const struct view *view, struct error *err)
{
    struct ruleset ruleset = {
        .handled_access_fs = rights_known_to(landlock_version()),
        .scoped = landlock_scopes_signals() ? SCOPE_ABSTRACT_SOCKETS_AND_SIGNALS : 0,
    };
    AUTO_CLOSE int fd = (int)syscall(SYS_landlock_create_ruleset, &ruleset, sizeof(ruleset), 0);
    if (fd < 0) {
        return error_errno(err, "cannot start a Landlock rule set");
    }
    LIST_EACH(grant, view) {
        if (!add_grant(fd, ruleset.handled_access_fs, grant)) {
            return error_errno(err, "cannot grant access to %s", grant->path);
        }
    }
    return syscall(SYS_landlock_restrict_self, fd, 0) == 0 ||
           error_errno(err, "cannot enforce the Landlock rules");
}
