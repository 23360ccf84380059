/*
 * Artifacts as in-toto resource descriptors, and back. Only a file has a `sha256`: links and empty
 * folders have digests under names of our own, so that no tool takes a file for one of them.
 */
#pragma once

#include "store/records/artifact.h"

/*
 * A new, deferred reference. Purged files are left out. It takes that of `last`, if there is one.
 */
json_t *descriptors_encode(const struct artifacts *artifacts, json_t *last);

/* The same, but a statement needs a subject, so no artifacts at all are the empty folder ".". */
json_t *subjects_encode(const struct artifacts *artifacts);
/* Sorted by name. */
bool subjects_decode(struct pool *pool, const json_t *subjects, struct artifacts *out,
                     struct error *err);
