/* Releasing a run's artifacts: whole or not at all, hashed again on the way out, safe to repeat. */
#pragma once

#include "quarantine/gate.h"
#include "store/blobs/blobs.h"

/* Fails early if a release there is bound to be refused. `artifacts` is NULL while they are not
 * known. */
bool release_check_target(const struct gate *gate, const struct release_target *target,
                          const struct artifacts *artifacts, struct error *err);

/* The same, where a folder that is filled may prove to hold this very release. */
bool release_check_path(const struct gate *gate, const struct release_target *target,
                        struct error *err);
/* Whether it could be released now: by its state, its being the newest attempt, its bytes and
 * the age of its verification. */
bool release_check_allowed(const struct gate *gate, const struct run *run, struct error *err);

/* ERROR_REFUSED, with the run in `out`, if its state does not allow it. */
bool gate_release(const struct gate *gate, const char *name, const struct release_target *target,
                  struct run *out, struct error *err);

/*
 * A release to another machine has three steps. It is recorded first, so that a recall knows of
 * every place where the files may be; only then can they be downloaded; and that machine, which has
 * no store, copies them out of its staging.
 */
bool gate_release_elsewhere(const struct gate *gate, const char *name, const char *host,
                            const char *folder, struct run *out, struct error *err);
bool release_check_downloadable(const struct gate *gate, const struct run *run, struct error *err);
/* The files whose bytes make up a download of the whole run: the first with each digest. */
struct artifacts release_distinct_files(struct pool *pool, const struct artifacts *artifacts);
bool release_copy_out(const struct gate *gate, const struct blobs *blobs,
                      const struct artifacts *artifacts, const struct release_target *target,
                      struct error *err);

/* Records interrupted releases whose files arrived, and cleans up after the rest. */
void release_recover(const struct gate *gate);
/* The folder that a release's destination names, or NULL if that is on another machine. */
const char *release_folder_here(const struct gate *gate, const char *place);
