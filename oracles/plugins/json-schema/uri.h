/* URI references, as RFC 3986 resolves them. They are only ever names: nothing is fetched. */
#pragma once

#include "arena.h"

/* `reference` made absolute, without its fragment. */
const char *uri_resolve(struct arena *arena, const char *base, const char *reference);
/* What follows the '#', decoded; "" if nothing does. */
const char *uri_fragment(struct arena *arena, const char *reference);
/* Undoes percent-encoding, except that of NUL. */
const char *uri_decode(struct arena *arena, const char *text);
