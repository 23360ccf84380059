/*
 * Knowing installed packages and saved images in a folder or an archive, by the files beside them.
 */
#pragma once

#include "verifiers/tree/member.h"

/*
 * Sets each member's `place`. If together they are a system's root, returns the one that says so.
 */
const struct member *installed_mark(struct members *members);
