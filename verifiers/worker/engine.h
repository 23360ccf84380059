/* The `malware` family: libclamav, held to saying "clean" only about what it has really scanned. */
#pragma once

#include "verifiers/worker/piece.h"

struct engine;

/* NULL, with the reason in `out->problem`, if there are no usable signatures. */
struct engine *engine_load(struct pool *pool, const struct inspection_setup *setup,
                           struct signature_info *out);
/* Scans a canary. Inside the confinement, this shows that the engine can still do its work. */
bool engine_prove(const struct engine *engine, struct error *err);

/* Fills in piece->malware and piece->scanned_in_parts. Safe on several threads at once. */
void engine_scan(const struct engine *engine, struct pool *pool, struct piece *piece);
