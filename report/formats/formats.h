/* A run as a file for some other program to read. */
#pragma once

#include "base/data/buffer.h"
#include "quarantine/gate.h"

struct report_subject {
    struct pool *pool;
    const struct run *run;  /* for a scan, it has no history */
    const json_t *document; /* its JSON report */
    struct texts paths;     /* as they were given, if this call took the files in */
};

struct report_format {
    const char *name;
    void (*write)(const struct report_subject *subject, struct buffer *out);
};

/* Ends with a NULL name. */
extern const struct report_format report_formats[];
