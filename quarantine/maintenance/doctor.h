/* Trying each control for real, and saying how to fix what is missing. It records nothing. */
#pragma once

#include "quarantine/gate.h"

enum health {
    HEALTH_MISSING,
    HEALTH_WEAKER,
    HEALTH_OK,
};

extern const char *const health_names[];

struct diagnosis {
    const char *control;
    enum health status;
    const char *detail;
    const char *fix; /* one or more lines; NULL if there is nothing to do */
};

struct diagnoses {
    LIST_OF(struct diagnosis);
};

extern const struct codec diagnosis_codec;

/* `gate` has no store; the one at `store_location` is among the things tried. */
struct diagnoses doctor_examine(const struct gate *gate, const struct store_address *address);
/* Whether a job can run here, by running one. */
bool doctor_check_sandbox(const struct gate *gate, struct error *err);
