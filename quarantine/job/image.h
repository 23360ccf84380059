/* The job's pinned runtime. */
#pragma once

#include "quarantine/verify/evaluation.h"

/* Checks the tarball against its digest, every time, and unpacks it if it is not cached. */
bool image_provide(struct evaluation *evaluation, const char **out_root, struct error *err);
