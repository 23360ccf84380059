/* rustup keeps its compilers in the user's home, but they are the host's runtime as /usr is. */
#pragma once

#include "runner/confine/view.h"

#define RUSTUP_SEEN_AT "/run/rustup"

/*
 * Shows the caller's toolchains and rustup's settings at RUSTUP_SEEN_AT, and its proxies in `bin`
 * there. Nothing of cargo's own comes along, since that has credentials. False without rustup.
 */
bool view_add_rustup(struct pool *pool, struct view *view);
