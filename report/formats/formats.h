/* A run as a file for some other program to read. */
#pragma once

#include "base/data/buffer.h"
#include "quarantine/gate.h"

struct report_subject {
    struct pool *pool;
    const struct run *run; /* for a scan, it has no history */
    struct texts paths;    /* as they were given, if this call took the files in */
};

struct report_format {
    const char *name;
    /* NULL for the JSON report, which may be too large for a buffer. */
    void (*write)(const struct report_subject *subject, struct buffer *out);
};

/* Ends with a NULL name. */
extern const struct report_format report_formats[];
