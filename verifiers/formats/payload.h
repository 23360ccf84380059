/* The archive behind a self-extracting script or program. Zips are found from their end instead. */
#pragma once

#include "verifiers/content/source.h"

/* Where it begins, or -1 if there is none. */
int64_t payload_find(struct source file);
