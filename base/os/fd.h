/* Descriptors. These thin wrappers retry on EINTR and report through errno, like libc. */
#pragma once

#include "base/data/buffer.h"

#include <sys/types.h>

enum {
    FD_CHUNK_SIZE = 128 * 1024
};

#define AUTO_CLOSE CLEANUP(fd_close)

/* Closes *fd unless it is negative, and sets it to -1. Leaves errno alone. */
void fd_close(int *fd);
/* Moves a descriptor out of an AUTO_CLOSE variable. */
int fd_take(int *fd);

ssize_t fd_read(int fd, void *bytes, size_t size);
bool fd_write_all(int fd, const void *bytes, size_t size);
/* Appends the rest of the file. Fails with EFBIG if that is more than `limit` bytes. */
bool fd_read_all(int fd, size_t limit, struct buffer *out);

bool file_read(int dir_fd, const char *path, size_t limit, struct buffer *out);
/* One write to a file that exists, as /proc and cgroups want. */
bool file_put(int dir_fd, const char *path, const char *text);
/* Creates a file that must not exist yet. */
bool file_create(int dir_fd, const char *path, mode_t mode, const void *bytes, size_t size);

/* Closes every descriptor from 3 up, except those in `keep`. */
void fd_close_others(const int *keep, size_t keep_count);

/* Writes `length` random hex digits and a NUL. `length` is even and at most 64. */
void random_hex(char *out, size_t length);
