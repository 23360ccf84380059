#include "base/os/fd.h"

#include "base/text/encode.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

void fd_close(int *fd)
{
    if (*fd >= 0) {
        int saved = errno;
        close(*fd);
        errno = saved;
    }
    *fd = -1;
}

int fd_take(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}

ssize_t fd_read(int fd, void *bytes, size_t size)
{
    return TEMP_FAILURE_RETRY(read(fd, bytes, size));
}

bool fd_write_all(int fd, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, size - done));
        if (written < 0) {
            return false;
        }
        done += (size_t)written;
    }
    return true;
}

bool fd_read_all(int fd, size_t limit, struct buffer *out)
{
    char chunk[16 * 1024];
    ssize_t got = 0;
    while ((got = fd_read(fd, chunk, sizeof(chunk))) > 0) {
        if ((size_t)got > limit) {
            errno = EFBIG;
            return false;
        }
        limit -= (size_t)got;
        buffer_add(out, chunk, (size_t)got);
    }
    return got == 0;
}

bool file_read(int dir_fd, const char *path, size_t limit, struct buffer *out)
{
    AUTO_CLOSE int fd = openat(dir_fd, path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    return fd >= 0 && fd_read_all(fd, limit, out);
}

bool file_put(int dir_fd, const char *path, const char *text)
{
    AUTO_CLOSE int fd = openat(dir_fd, path, O_WRONLY | O_CLOEXEC);
    return fd >= 0 && fd_write_all(fd, text, strlen(text));
}

bool file_create(int dir_fd, const char *path, mode_t mode, const void *bytes, size_t size)
{
    AUTO_CLOSE int fd = openat(dir_fd, path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    return fd >= 0 && fd_write_all(fd, bytes, size);
}

/* Older kernels, and container filters that predate it, have no close_range. */
static void close_between(int first, int last)
{
    if (first > last || close_range((unsigned)first, (unsigned)last, 0) == 0) {
        return;
    }
    for (long fd = first, end = sysconf(_SC_OPEN_MAX); fd <= last && fd < end; fd++) {
        close((int)fd);
    }
}

void fd_close_others(const int *keep, size_t keep_count)
{
    for (int first = STDERR_FILENO + 1;;) {
        int next_kept = INT_MAX;
        for (size_t i = 0; i < keep_count; i++) {
            next_kept = keep[i] >= first ? MIN(next_kept, keep[i]) : next_kept;
        }
        close_between(first, next_kept - 1);
        if (next_kept == INT_MAX) {
            return;
        }
        first = next_kept + 1;
    }
}

void random_hex(char *out, size_t length)
{
    uint8_t bytes[32];
    if (getentropy(bytes, sizeof(bytes)) != 0) {
        abort(); /* no supported kernel lacks it */
    }
    hex_encode(bytes, MIN(length / 2, sizeof(bytes)), out);
}
