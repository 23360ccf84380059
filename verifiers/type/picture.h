/* Where a picture ends, so that whatever follows it can be checked as a file of its own. */
#pragma once

#include "verifiers/content/source.h"

/*
 * The offset at which a PNG, JPEG, GIF, WebP or BMP ends, or -1 if this is none of them or its
 * structure is broken or cut short. Pixels are not decoded.
 */
int64_t picture_end(struct source bytes);
