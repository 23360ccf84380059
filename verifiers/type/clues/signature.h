/* Binary formats, known by their first bytes. */
#pragma once

#include "verifiers/content/sample.h"

/* The media type, or NULL. Prose that merely begins with a format's letters gives NULL. */
const char *signature_find(const struct sample *sample);
