/* The `path`, `link` and `entry` families, over all the members of one archive or folder. */
#pragma once

#include "verifiers/tree/collector.h"
#include "verifiers/tree/member.h"

/*
 * In a root image, links resolve against its own root, and devices and setuid are only noted.
 * Returns whether it is one, as told or by its own layout. Sets each member's place.
 */
bool tree_check(struct members *members, bool is_root_image, struct collector *findings);
