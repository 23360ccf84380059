/* Telling the user why a job's command is not in the sandbox, and what would put it there. */
#pragma once

#include "runner/job/job.h"

/* Always an ERROR_INPUT. `fault` is what init found wrong with the file, or NULL without a file. */
bool missing_command_explain(const struct job *job, const char *fault, struct error *err);
