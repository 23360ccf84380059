/* Scripts and markup, known by what they state outright. Nothing here guesses from style. */
#pragma once

#include "verifiers/content/sample.h"

/* The media type that a text announces at its start, past space and comments, or NULL. */
const char *markup_opening(const struct sample *sample);

/* The media type of the first HTML or PHP anywhere in the sample, text or not, or NULL. */
const char *markup_search(const struct sample *sample);
