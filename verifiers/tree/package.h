/* Knowing a package by its structure. */
#pragma once

#include "verifiers/tree/member.h"

/* An image is known by the places that installed_mark has given to its members. */
enum package package_recognise(enum container container, const struct members *members);
/* Whether this member of a package is a file system of its own: a payload, or an image's layer. */
bool package_has_root_image_at(enum package package, const struct member *member);
/* Whether this member may be there twice with different content, and no harm come of it. */
bool package_may_repeat(enum container container, enum package package, const char *name);
/* Whether the name lies in a folder of tests or examples. */
bool package_is_fixture_at(const char *name);
