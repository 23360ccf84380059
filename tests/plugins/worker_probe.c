/*
 * Preloaded into the real inspection worker, in the place of the bzip2 decoder. It stands for a
 * decoder that has been taken over: it says what it can reach, and ends the worker.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

__attribute__((visibility("default"))) int BZ2_bzDecompressInit(void);

static const char *result(int status)
{
    return status < 0 ? "denied" : "allowed";
}

static const char *try_to_open(const char *variable, int flags)
{
    const char *path = getenv(variable);
    return path ? result(open(path, flags, 0600)) : "untried";
}

int BZ2_bzDecompressInit(void)
{
    fprintf(stderr, "store %s, writing %s, socket %s, stderr %s\n",
            try_to_open("PROBE_READ", O_RDONLY), try_to_open("PROBE_WRITE", O_WRONLY | O_CREAT),
            result(socket(AF_UNIX, SOCK_STREAM, 0)), result(dup(STDERR_FILENO)));
    _exit(EXIT_FAILURE);
}
