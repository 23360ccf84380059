/* A run as a file for some other program to read. */
#pragma once

#include "base/data/buffer.h"
#include "quarantine/gate.h"

struct report_format {
    const char *name;
    /* For a scan, `run` has no history. The gate may have no store. */
    void (*write)(const struct gate *gate, const struct run *run, struct buffer *out);
};

/* Ends with a NULL name. */
extern const struct report_format report_formats[];
