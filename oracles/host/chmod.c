#include "oracles/host/chmod.h"

#include "base/os/fd.h"
#include "base/text/path.h"
#include "base/text/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* All three calls, in the shape of fchmodat. */
struct change {
    int dir_fd;
    uint64_t path_address; /* 0: dir_fd is the file itself */
    mode_t mode;
};

static struct change change_of(const struct seccomp_data *call)
{
    const __u64 *arguments = call->args;
    if (call->nr == SYS_fchmod) {
        return (struct change){(int)arguments[0], 0, (mode_t)arguments[1]};
    }
    if (call->nr == SYS_fchmodat) {
        return (struct change){(int)arguments[0], arguments[1], (mode_t)arguments[2]};
    }
    return (struct change){AT_FDCWD, arguments[0], (mode_t)arguments[1]};
}

static int open_target(struct pool *pool, unsigned pid, const struct change *change)
{
    const char *start = change->dir_fd == AT_FDCWD
                            ? pool_format(pool, "/proc/%u/cwd", pid)
                            : pool_format(pool, "/proc/%u/fd/%d", pid, change->dir_fd);
    char path[PATH_MAX] = "";
    if (change->path_address == 0) {
        return open(start, O_PATH | O_CLOEXEC);
    }
    AUTO_CLOSE int memory = open(pool_format(pool, "/proc/%u/mem", pid), O_RDONLY | O_CLOEXEC);
    if (memory < 0 || pread(memory, path, sizeof(path) - 1, (off_t)change->path_address) <= 0) {
        return -1;
    }
    /* glibc's lchmod, which tar uses, names its file so. Here "self" would be the host. */
    if (text_starts_with(path, "/proc/self/fd/")) {
        return open(pool_format(pool, "/proc/%u/%s", pid, path + strlen("/proc/self/")),
                    O_PATH | O_CLOEXEC);
    }
    return open(path_join(pool, start, path), O_PATH | O_CLOEXEC);
}

/*
 * The check is on the file that we hold open, so nothing that the oracle changes meanwhile matters:
 * it can neither move a file out of its scratch folder nor link one into it.
 */
static int apply(const struct seccomp_notif *request, const char *scratch)
{
    AUTO_POOL pool = {0};
    struct change change = change_of(&request->data);
    AUTO_CLOSE int fd = open_target(&pool, request->pid, &change);
    if (fd < 0) {
        return errno == ENOENT ? ENOENT : EPERM;
    }
    const char *held = pool_format(&pool, "/proc/self/fd/%d", fd);
    char place[PATH_MAX] = "";
    if (readlink(held, place, sizeof(place) - 1) < 0 || !path_is_within(place, scratch)) {
        return EPERM;
    }
    return chmod(held, change.mode & ACCESSPERMS) == 0 ? 0 : errno;
}

void chmod_answer(int listener_fd, const char *scratch)
{
    struct seccomp_notif request = {0};
    if (ioctl(listener_fd, SECCOMP_IOCTL_NOTIF_RECV, &request) == 0) {
        struct seccomp_notif_resp answer = {.id = request.id, .error = -apply(&request, scratch)};
        ioctl(listener_fd, SECCOMP_IOCTL_NOTIF_SEND, &answer);
    }
}
