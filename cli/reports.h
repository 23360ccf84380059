/* --report FORMAT=FILE: the run that a command has shown, written to files as well. */
#pragma once

#include "cli/invocation.h"

/* Before any work, and even after a wrong call: checks each report's format and place, and empties
 * every good one, so that an earlier call's report is not taken for this one's. */
bool reports_prepare(struct invocation *call, struct error *err);
bool reports_finish(struct invocation *call, struct error *err);
