/*
 * A cgroup v2 cannot both hold processes and limit its children. To give the job a limited group
 * beneath its own, the supervisor and its helpers step aside into another child.
 */
#pragma once

#include "base/macros.h"

#define SIDE_GROUP "holdgate-supervisor"

/* Does nothing, and returns false, if `group` holds anybody else's process or is not writable. */
bool delegation_begin(const char *group);
/* Leaves `group` as it was found. The job's groups must be gone. */
void delegation_end(const char *group);
