/* Firebase has every client carry a Google API key, which only names the project. */
#pragma once

#include "verifiers/secret/found.h"

/* An excuse if this key, in the text from `text` to `end`, is that of a client; otherwise NULL. */
const char *firebase_excuse(const char *text, const struct secret *key, const char *end);
