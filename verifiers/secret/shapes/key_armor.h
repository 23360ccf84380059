/* Private keys written as text, with whatever a program, patch or setting puts around them. */
#pragma once

#include "verifiers/secret/found.h"

/* Each text that such a key can start with, three bytes or more; NULL after the last. */
const char *key_armor_prefix(size_t index);
/* Whether a key starts at text[at]. The bytes before it, and up to `end`, are its surroundings. */
bool key_armor_parse(const char *text, size_t at, size_t end, struct secret *out);
