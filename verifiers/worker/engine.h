/* The `malware` family: libclamav, held to saying "clean" only about what it has really scanned. */
#pragma once

#include "verifiers/worker/piece.h"

struct engine;

/* NULL, with the reason in `out->problem`, if there are no usable signatures. */
struct engine *engine_load(struct pool *pool, const struct inspection_setup *setup,
                           struct signature_info *out);
/* Gives it a worker's temporary folder, and scans a canary to show that it works in there. */
bool engine_move_in(struct engine *engine, const char *scratch, struct error *err);

/* Fills in piece->malware and piece->scanned_in_parts. Safe on several threads at once. */
void engine_scan(const struct engine *engine, struct pool *pool, struct piece *piece);

/* A call has ended with this errno, or 0. For want of room, it leaves this thread's scan
 * incomplete. */
void engine_hear_failure(int errnum);
