/* Acting on many runs with one command: picking them, and reporting on each in one line. */
#pragma once

#include "cli/command.h"
#include "cli/operations.h"

struct bulk_task {
    run_operation *act;
    bool needs_sole_rule; /* a run that more than --rule holds is left, and reported */
};

/* Whether the call names anything but exactly one run. */
bool is_bulk(const struct invocation *call, const struct texts *names);
/* A failure on one run is reported in its line, and the others go on. `*out_worst` is by their
 * states. */
bool bulk_apply(struct invocation *call, const struct texts *names, const struct bulk_task *task,
                enum exit_code *out_worst, struct error *err);
