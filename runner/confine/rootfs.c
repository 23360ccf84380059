#include "runner/confine/rootfs.h"

#include "base/os/fd.h"
#include "base/os/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* glibc before 2.36 wraps none of the new mount calls, and its header clashes with the kernel's. */
#define UNMOUNT_DETACH 2

static bool set_attributes(int fd, unsigned flags, struct mount_attr attributes)
{
    return syscall(SYS_mount_setattr, fd, fd == AT_FDCWD ? "/" : "", flags | AT_EMPTY_PATH,
                   &attributes, sizeof(attributes)) == 0;
}

static int clone_tree(const struct grant *grant)
{
    static const uint64_t attributes[] = {
        [ACCESS_READ] = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV | MOUNT_ATTR_RDONLY,
        [ACCESS_WRITE] = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV,
        [ACCESS_DEVICE] = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NOEXEC | MOUNT_ATTR_RDONLY,
    };
    AUTO_CLOSE int fd = (int)syscall(SYS_open_tree, AT_FDCWD, grant->path,
                                     OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE);
    struct mount_attr wanted = {.attr_set = attributes[grant->access], .propagation = MS_PRIVATE};
    return fd >= 0 && set_attributes(fd, AT_RECURSIVE, wanted) ? fd_take(&fd) : -1;
}

bool rootfs_detach(struct view *view, struct error *err)
{
    LIST_EACH(grant, view) {
        if (!grant->link_target && grant->tree_fd < 0 && (grant->tree_fd = clone_tree(grant)) < 0) {
            return error_errno(err, "cannot mount %s", grant->path);
        }
    }
    return true;
}

void rootfs_release(struct view *view)
{
    LIST_EACH(grant, view) {
        fd_close(&grant->tree_fd);
    }
}

int rootfs_new_mount(const char *type, const struct pairs *options)
{
    AUTO_CLOSE int context = (int)syscall(SYS_fsopen, type, FSOPEN_CLOEXEC);
    bool ok = context >= 0;
    LIST_EACH(option, options) {
        ok = ok && syscall(SYS_fsconfig, context, FSCONFIG_SET_STRING, option->key, option->value,
                           0) == 0;
    }
    ok = ok && syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0;
    return ok ? (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_NOSUID) : -1;
}

bool rootfs_place(int tree_fd, const char *path)
{
    struct stat tree;
    if (fstat(tree_fd, &tree) != 0 || !folder_make_parents(AT_FDCWD, path, 0755)) {
        return false;
    }
    bool has_point =
        access(path, F_OK) == 0 ||
        (S_ISDIR(tree.st_mode) ? mkdir(path, 0755) == 0 : file_create(AT_FDCWD, path, 0644, "", 0));
    return has_point && syscall(SYS_move_mount, tree_fd, "", AT_FDCWD, path,
                                MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_SYMLINKS) == 0;
}

bool rootfs_enter(struct error *err)
{
    struct pair mode = {"mode", "755"};
    if (!set_attributes(AT_FDCWD, AT_RECURSIVE, (struct mount_attr){.propagation = MS_PRIVATE})) {
        return error_errno(err, "cannot make the mounts private");
    }
    AUTO_CLOSE int root = rootfs_new_mount("tmpfs", &(struct pairs){.items = &mode, .count = 1});
    /* Any folder will do to hang it on. pivot_root(".", ".") stacks the old root on the new. */
    return (root >= 0 && rootfs_place(root, "/proc") && fchdir(root) == 0 &&
            syscall(SYS_pivot_root, ".", ".") == 0 &&
            syscall(SYS_umount2, ".", UNMOUNT_DETACH) == 0 && chdir("/") == 0) ||
           error_errno(err, "cannot change to a new root");
}

bool rootfs_attach(const struct view *view, struct error *err)
{
    LIST_EACH(grant, view) {
        bool ok = grant->link_target ? folder_make_parents(AT_FDCWD, grant->seen_at, 0755) &&
                                           symlink(grant->link_target, grant->seen_at) == 0
                                     : rootfs_place(grant->tree_fd, grant->seen_at);
        if (!ok) {
            return error_errno(err, "cannot mount %s", grant->seen_at);
        }
    }
    return true;
}

bool rootfs_seal(struct error *err)
{
    return set_attributes(AT_FDCWD, 0, (struct mount_attr){.attr_set = MOUNT_ATTR_RDONLY}) ||
           error_errno(err, "cannot make the root read-only");
}

bool user_namespace_map(pid_t pid, const struct id_map *map, bool allow_setgroups,
                        struct error *err)
{
    AUTO_POOL pool = {0};
    AUTO_CLOSE int fd = folder_open(AT_FDCWD, pool_format(&pool, "/proc/%d", pid));
    const char *users = pool_format(&pool, "%u %u 1", map->inner_user, map->outer_user);
    const char *groups = pool_format(&pool, "%u %u 1", map->inner_group, map->outer_group);
    return (fd >= 0 && (allow_setgroups || file_put(fd, "setgroups", "deny")) &&
            file_put(fd, "uid_map", users) && file_put(fd, "gid_map", groups)) ||
           error_errno(err, "cannot map user %u into a user namespace", map->outer_user);
}
