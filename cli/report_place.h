/* Where a report may be written. */
#pragma once

#include "cli/invocation.h"

/* Whether it is a name for standard output. */
bool report_place_is_output(const char *path);
/* The same text for every spelling of one place. */
const char *report_place_name(struct pool *pool, const char *path);
/* Empties the file. Fails if it cannot be written, or is one that the call reads or releases. */
bool report_place_clear(const struct invocation *call, const char *path, struct error *err);
/* A descriptor to write the report to, or -1 with errno set. */
int report_place_open(const char *path);
/* Our own output or error, or -1. Opening that anew would wipe a log that it is appended to. */
int report_place_stream(const char *path);
