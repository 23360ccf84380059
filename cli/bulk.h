/* Acting on many runs with one command: picking them, and reporting on each in one line. */
#pragma once

#include "cli/command.h"
#include "store/ledger/ledger.h"

typedef bool bulk_action(const struct invocation *call, const struct gate *gate,
                         const char *attempt_id, struct run *out, struct error *err);

struct bulk_task {
    bulk_action *act;
    bool needs_sole_rule; /* a run that more than --rule holds is left, and reported */
};

/* Whether the call names anything but exactly one run. */
bool is_bulk(const struct invocation *call, const struct texts *names);
/* A failure on one run is reported in its line, and the others go on. `*out_worst` is by their
 * states. */
bool bulk_apply(struct invocation *call, const struct texts *names, const struct bulk_task *task,
                enum exit_code *out_worst, struct error *err);
