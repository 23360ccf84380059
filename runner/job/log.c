#include "runner/job/log.h"

#include "base/os/ci_log.h"
#include "base/os/fd.h"
#include "base/text/text.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <string.h>

/* Escaped, this is still small enough for a pipe that polls as writable to take at once. */
enum {
    ECHO_PIECE_SIZE = PIPE_BUF / 4
};

struct log log_open(const struct job *job, int fd, struct buffer *kept)
{
    fcntl(fd, F_SETFL, O_NONBLOCK);
    return (struct log){
        .fd = fd,
        .kept = kept,
        .redaction = {.redactor = job->redactor},
        .limit = job->limits.log_bytes,
        .echo_fd = job->echo_fd,
    };
}

/* Whole lines where there are any, so that no character is cut and the streams do not mix. */
static size_t next_piece(const struct log *log, bool is_last)
{
    const char *start = log->kept->bytes + log->echoed;
    size_t size = MIN(log->kept->size - log->echoed, ECHO_PIECE_SIZE);
    const char *newline = size > 0 ? memrchr(start, '\n', size) : NULL;
    if (newline) {
        return (size_t)(newline - start) + 1;
    }
    for (int back = 0; back < 3 && size > 1 && (start[size] & 0xc0) == 0x80; back++) {
        size--;
    }
    return is_last || log->kept->size - log->echoed > ECHO_PIECE_SIZE ? size : 0;
}

/* While the job runs, a reader that does not keep up must not hold back its deadline. */
static void echo(struct log *log, bool is_last)
{
    size_t size = 0;
    while (log->echo_fd >= 0 && log->kept->size > 0 && (size = next_piece(log, is_last)) > 0) {
        struct pollfd reader = {log->echo_fd, POLLOUT};
        if (!is_last && poll(&reader, 1, 0) <= 0) {
            return;
        }
        AUTO_BUFFER safe = {0};
        text_escape_into(&safe, log->kept->bytes + log->echoed, size, ESCAPE_KEEP_LINES);
        log->echoed += size;
        if (is_last && log->echoed == log->kept->size && safe.bytes[safe.size - 1] != '\n') {
            buffer_add_char(&safe, '\n');
        }
        ci_log_write(log->echo_fd, safe.bytes, safe.size, SPELL_AS_TEXT);
    }
}

static void cap(struct log *log)
{
    if ((int64_t)log->kept->size > log->limit) {
        log->dropped_bytes += (int64_t)log->kept->size - log->limit;
        buffer_truncate(log->kept, (size_t)log->limit);
    }
}

static bool read_some(struct log *log)
{
    char chunk[FD_CHUNK_SIZE];
    ssize_t got = fd_read(log->fd, chunk, sizeof(chunk));
    if (got > 0 && log->dropped_bytes > 0) {
        log->dropped_bytes += got;
    } else if (got > 0) {
        redaction_feed(&log->redaction, chunk, (size_t)got, log->kept);
        cap(log);
    } else if (got == 0) {
        log->fd = -1;
    }
    return got > 0;
}

void log_pump(struct log *log)
{
    read_some(log);
    echo(log, false);
}

void log_close(struct log *log)
{
    while (log->fd >= 0 && read_some(log)) {
    }
    redaction_finish(&log->redaction, log->kept);
    cap(log);
    echo(log, true);
}
