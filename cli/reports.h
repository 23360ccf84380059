/* --report FORMAT=FILE: the run that a command has shown, written to files as well. */
#pragma once

#include "cli/command.h"

/* Before any work is done: whether each names a format, and a file that can be written. Empties
 * those. */
bool reports_check(const struct invocation *call, struct error *err);
bool reports_finish(struct invocation *call, struct error *err);
