/* The access tokens of well-known services. */
#pragma once

#include "verifiers/secret/found.h"

/* Each text that a token is known by, three bytes or more; NULL after the last. */
const char *token_prefix(size_t index);
/* Whether that prefix, at text[at], is of a token. All of the text up to `end` is its context. */
bool token_parse(size_t index, const char *text, size_t at, size_t end, struct secret *out);
