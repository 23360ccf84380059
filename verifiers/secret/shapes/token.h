/* The access tokens of well-known services. */
#pragma once

#include "verifiers/secret/found.h"

/* Each text that a token can start with, three bytes or more; NULL after the last. */
const char *token_prefix(size_t index);
/* Whether a token starts at text[at]. The bytes before it, and up to `end`, are its context. */
bool token_parse(const char *text, size_t at, size_t end, struct secret *out);
