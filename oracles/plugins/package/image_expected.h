/* What a policy expects of a container image. */
#pragma once

#include "package.h"

/* `configs` maps digests to the configurations of the images, and `tags` lists their references. */
void image_check_expected(const struct package *package, json_t *configs, const json_t *tags);
