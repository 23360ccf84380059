/* Holding packages, and the loose files of a folder, against the last release's. */
#pragma once

#include "change.h"

/* Judges every subject that is no table. */
void files_compare(const holdgate_call *call, const struct bounds *bounds);
