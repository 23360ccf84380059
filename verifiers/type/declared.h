/* Holds content against the media type that the policy declares for it. */
#pragma once

#include "verifiers/type/content.h"

/* Returns the text format that the content was found to be, or NULL. */
const struct format *declared_check(struct sample *sample, const struct content *content);
