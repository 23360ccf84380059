/*
 * Preloaded into Holdgate, this counts the calls that change files, and spoils one of them.
 * IO_FAULT is "kill N" or "fail N". When step N is reached, the file IO_FAULT_MARK is made.
 */
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

static const char *fault;
static const char *mark;
static long fault_step;
static _Atomic long step;
static pid_t target;

__attribute__((constructor)) static void read_orders(void)
{
    fault = getenv("IO_FAULT");
    mark = getenv("IO_FAULT_MARK");
    if (fault && mark) {
        fault_step = strtol(fault + strcspn(fault, " "), NULL, 10);
        target = getpid();
    }
    unsetenv("LD_PRELOAD");
}

static bool fails(void)
{
    if (getpid() != target || ++step != fault_step) {
        return false;
    }
    mknod(mark, S_IFREG | 0600, 0);
    if (strncmp(fault, "kill", strlen("kill")) == 0) {
        raise(SIGKILL);
    }
    errno = EIO;
    return true;
}

/* Pipes and sockets are not the disk. */
static bool write_fails(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink > 0 && fails();
}

// NOLINTBEGIN(bugprone-macro-parentheses): parameter lists cannot be bracketed.
#define INTERCEPT(type, name, parameters, arguments, is_spoiled)              \
    EXPORTED type name parameters                                             \
    {                                                                         \
        __typeof__(name) *real = (__typeof__(name) *)dlsym(RTLD_NEXT, #name); \
        return (is_spoiled) ? -1 : real arguments;                            \
    }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
INTERCEPT(ssize_t, write, (int fd, const void *bytes, size_t size), (fd, bytes, size), write_fails(fd))
INTERCEPT(ssize_t, pwrite64, (int fd, const void *bytes, size_t size, off64_t at), (fd, bytes, size, at), write_fails(fd))
INTERCEPT(int, ftruncate64, (int fd, off64_t size), (fd, size), write_fails(fd))
INTERCEPT(int, fallocate64, (int fd, int mode, off64_t at, off64_t size), (fd, mode, at, size), write_fails(fd))
INTERCEPT(int, fsync, (int fd), (fd), fails())
INTERCEPT(int, fdatasync, (int fd), (fd), fails())
INTERCEPT(int, syncfs, (int fd), (fd), fails())
INTERCEPT(int, mkdir, (const char *path, mode_t mode), (path, mode), fails())
INTERCEPT(int, mkdirat, (int fd, const char *path, mode_t mode), (fd, path, mode), fails())
INTERCEPT(int, renameat, (int fd, const char *from, int to_fd, const char *to), (fd, from, to_fd, to), fails())
INTERCEPT(int, renameat2, (int fd, const char *from, int to_fd, const char *to, unsigned flags), (fd, from, to_fd, to, flags), fails())
INTERCEPT(int, unlink, (const char *path), (path), fails())
INTERCEPT(int, unlinkat, (int fd, const char *path, int flags), (fd, path, flags), fails())
// clang-format on
