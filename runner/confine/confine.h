/* How a helper process shuts itself in, before it touches an untrusted byte. */
#pragma once

#include "runner/confine/filter.h"
#include "runner/confine/view.h"

/*
 * Leaves this process `folder` to write in, `view`, `filter`, and no capability. Landlock hides the
 * files, or where there is none a new root does; this fails with neither. Root becomes `nobody`,
 * who knows the folder only as ".". The process must have one thread.
 */
bool confine_in_folder(struct pool *pool, const char *folder, struct view *view, enum filter filter,
                       struct error *err);

/*
 * The same for an oracle, whose `folder` is in `view`. Root becomes `nobody` only if it can make a
 * mount namespace. Its chmod calls await an answer on `out_listener`, unless that is -1.
 */
bool confine_oracle(const char *folder, struct view *view, int *out_listener, struct error *err);

/*
 * For the broker and the fetcher, whose work is the network: they get the runtime, what resolving
 * names and checking certificates takes, and no way to start a program.
 */
bool confine_for_network(struct error *err);

/* What files will be hidden with: "Landlock" or "a mount namespace". */
const char *confinement_name(void);

/* Lowers a resource limit for good. One that is lower already stays. */
void rlimit_lower(int resource, int64_t limit);
