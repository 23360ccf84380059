/* The service's log: one JSON object a line, on standard error. */
#pragma once

#include "base/data/codec.h"

enum level {
    LEVEL_INFO,
    LEVEL_WARNING,
    LEVEL_ERROR,
};

/* Takes the reference to `fields`, which may be NULL. */
void log_event(enum level level, const char *event, json_t *fields);
void log_error(enum level level, const char *event, const struct error *err);
