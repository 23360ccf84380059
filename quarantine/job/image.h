/* The job's pinned runtime. */
#pragma once

#include "quarantine/lifecycle/attempt.h"

/* Checks the tarball against its digest, every time, and unpacks it if it is not cached. */
bool image_provide(struct attempt *attempt, const char **out_root, struct error *err);
