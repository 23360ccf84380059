/* One of a job's two output streams: redacted, then capped, then kept and shown. */
#pragma once

#include "runner/job/job.h"

struct log {
    int fd; /* borrowed; -1 at its end */
    struct buffer *kept;
    struct redaction redaction;
    int64_t limit;
    int64_t dropped_bytes;
    int echo_fd;
    size_t echoed; /* of `kept` */
};

struct log log_open(const struct job *job, int fd, struct buffer *kept);
/* Reads once, for a descriptor that poll has found ready. */
void log_pump(struct log *log);
/* Reads the rest, once every writer is gone. */
void log_close(struct log *log);
