/* A finished run in SLSA's words. Each predicate is a new reference. */
#pragma once

#include "store/records/run.h"

/* Provenance v1. Of submitted files it says only that they were taken in. */
json_t *slsa_provenance(const struct run *run);
/* A verification summary v1. It has no UNKNOWN: whatever may not be released is FAILED. */
json_t *slsa_summary(const struct run *run);
