/* Archives that lie within other files. */
#pragma once

#include "verifiers/content/source.h"

/* Where the one behind a self-extracting script or program begins, or -1. A zip does not count. */
int64_t payload_find(struct source file);
/* The archive whose header, or the zip whose end record, lies at `offset`. Empty if none does. */
struct source payload_around(struct source file, int64_t offset);
