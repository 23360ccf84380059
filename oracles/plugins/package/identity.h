/* When two names, or two versions, are the same to a package manager. */
#pragma once

#include <stdbool.h>

/* Gives the spelling that is compared, for the caller to free. copy_text compares exactly. */
typedef char *normalizer(const char *text);

normalizer python_name;    /* PEP 503 */
normalizer python_version; /* PEP 440 */
normalizer npm_version;    /* without a leading v and build metadata */
normalizer debian_version; /* without a zero epoch or revision, and leading zeros */

bool are_same(normalizer *normalize, const char *left, const char *right);
