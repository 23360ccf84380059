/* Tells what a person typed in place of a secret from what a machine drew at random. */
#pragma once

#include "base/macros.h"

/* Judges the random part of a token. */
bool filler_is(const char *text, size_t size);
