/* rustup keeps its compilers in the user's home, but they are the host's runtime as /usr is. */
#pragma once

#include "base/error.h"
#include "runner/confine/view.h"

/*
 * Shows the caller's toolchains and rustup's settings in /run/rustup. Nothing of cargo's own comes
 * along, since that has credentials. Returns a PATH on which cargo and rustc use them, or without
 * rustup the usual one.
 */
const char *view_add_rustup(struct pool *pool, struct view *view);
/* In the new root, once that view is attached: writes the script behind cargo and rustc. */
bool rustup_write_launcher(struct error *err);
