/* Hiding files with Landlock, which needs no privilege and no namespace. */
#pragma once

#include "base/error.h"
#include "runner/confine/view.h"

/* The kernel's Landlock version, or 0 if it has none. */
int landlock_version(void);
bool landlock_scopes_signals(void);
/* Restricts this thread, and whatever it starts, to `view`. Needs no_new_privs. */
bool landlock_enforce(const struct view *view, struct error *err);
