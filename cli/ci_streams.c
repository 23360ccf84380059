#include "cli/ci_streams.h"

#include "base/data/pool.h"
#include "base/os/ci_log.h"
#include "base/os/environment.h"
#include "base/os/fd.h"
#include "base/text/text.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_ANCESTORS = 64
};

static struct stream {
    int fd;
    enum spelling spelling;
} output = {STDOUT_FILENO}, errors = {STDERR_FILENO};

static bool is_in_ci(void)
{
    static const char *const signs[] = {"CI", "GITHUB_ACTIONS", "GITLAB_CI", "TF_BUILD",
                                        "TEAMCITY_VERSION"};
    const char *choice = environment_get("HOLDGATE_CI");
    bool has_sign = false;
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        has_sign |= environment_get(signs[i]) != NULL;
    }
    return choice ? !text_equal(choice, "0") : has_sign;
}

static bool is_file(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
}

static bool shares(struct pool *pool, long pid, int theirs, int ours)
{
    struct stat one;
    struct stat other;
    return stat(pool_format(pool, "/proc/%ld/fd/%d", pid, theirs), &one) == 0 &&
           fstat(ours, &other) == 0 && one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

static long parent_of(struct pool *pool, long pid)
{
    static const char key[] = "\nPPid:";
    AUTO_BUFFER status = {0};
    file_read(AT_FDCWD, pool_format(pool, "/proc/%ld/status", pid), FD_CHUNK_SIZE, &status);
    const char *line = strstr(buffer_text(&status), key);
    return line ? strtol(line + strlen(key), NULL, 10) : 0;
}

/*
 * The log is a pipe like any other. But the step's shell is the oldest ancestor that has our
 * standard error, and if its output is not ours, then the script has sent ours elsewhere.
 */
static bool output_is_log(void)
{
    AUTO_POOL pool = {0};
    long step = 0;
    long pid = getppid();
    for (int i = 0; i < MOST_ANCESTORS && shares(&pool, pid, STDERR_FILENO, STDERR_FILENO); i++) {
        step = pid;
        pid = parent_of(&pool, pid);
    }
    return step == 0 || shares(&pool, step, STDOUT_FILENO, STDOUT_FILENO) ||
           shares(&pool, step, STDERR_FILENO, STDOUT_FILENO);
}

static ssize_t write_guarded(void *context, const char *bytes, size_t size)
{
    const struct stream *stream = context;
    return ci_log_write(stream->fd, bytes, size, stream->spelling) ? (ssize_t)size : 0;
}

static FILE *guard(struct stream *stream, FILE *plain, int buffering)
{
    if (is_file(stream->fd)) {
        return plain;
    }
    FILE *guarded =
        must_have(fopencookie(stream, "w", (cookie_io_functions_t){.write = write_guarded}));
    setvbuf(guarded, NULL, buffering, BUFSIZ);
    ci_log_guard(stream->fd, true);
    return guarded;
}

void ci_streams_open(void)
{
    if (is_in_ci()) {
        stdout = guard(&output, stdout, _IOLBF);
        stderr = guard(&errors, stderr, _IONBF);
    }
}

void ci_streams_expect(bool is_json, bool is_contents)
{
    output.spelling = is_json ? SPELL_AS_JSON : SPELL_AS_TEXT;
    if (is_contents && !is_json && is_in_ci() && !output_is_log()) {
        ci_log_guard(STDOUT_FILENO, false);
    }
}
