/*
 * Many of libclamav's unpackers give up without a word when a temporary file cannot be made or
 * written, and the file is then called clean. So the library's calls pass through here on their way
 * to the C library, and their failures are logged.
 */
#include "verifiers/malware/log.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <unistd.h>

/* By label, since the headers define some of these names inline, or as others. */
#define STANDS_FOR(symbol) __asm__(symbol) __attribute__((visibility("default")))
ssize_t hooked_write(int fd, const void *bytes, size_t size) STANDS_FOR("write");
int hooked_open(const char *path, int flags, ...) STANDS_FOR("open64");
int hooked_dup(int fd) STANDS_FOR("dup");
DIR *hooked_opendir(const char *path) STANDS_FOR("opendir");
FILE *hooked_fopen(const char *path, const char *mode) STANDS_FOR("fopen64");
int hooked_fclose(FILE *stream) STANDS_FOR("fclose");

#define FIND_REAL(function, symbol)                  \
    static _Thread_local __typeof__(function) *real; \
    if (!real) {                                     \
        *(void **)&real = dlsym(RTLD_NEXT, symbol);  \
    }

ssize_t hooked_write(int fd, const void *bytes, size_t size)
{
    FIND_REAL(hooked_write, "write")
    ssize_t written = real(fd, bytes, size);
    engine_log_errno(written < 0 ? errno : (size_t)written < size ? ENOSPC : 0);
    return written;
}

int hooked_open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    int fd = openat(AT_FDCWD, path, flags, mode);
    engine_log_errno(fd < 0 ? errno : 0);
    return fd;
}

int hooked_dup(int fd)
{
    FIND_REAL(hooked_dup, "dup")
    int copy = real(fd);
    engine_log_errno(copy < 0 ? errno : 0);
    return copy;
}

DIR *hooked_opendir(const char *path)
{
    FIND_REAL(hooked_opendir, "opendir")
    DIR *folder = real(path);
    engine_log_errno(folder ? 0 : errno);
    return folder;
}

FILE *hooked_fopen(const char *path, const char *mode)
{
    FIND_REAL(hooked_fopen, "fopen64")
    FILE *stream = real(path, mode);
    engine_log_errno(stream ? 0 : errno);
    return stream;
}

/* A stream's writes do not come by here, but it remembers that one of them failed. */
int hooked_fclose(FILE *stream)
{
    FIND_REAL(hooked_fclose, "fclose")
    bool has_lost_bytes = __fwritable(stream) && ferror(stream);
    int status = real(stream);
    engine_log_errno(status != 0 ? errno : has_lost_bytes ? ENOSPC : 0);
    return status;
}
