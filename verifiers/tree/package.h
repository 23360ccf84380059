/* Knowing a package by its structure. */
#pragma once

#include "verifiers/tree/member.h"

/* `container` is CONTAINER_NONE for a folder. */
enum package package_recognise(enum container container, const struct members *members);
/* Whether this member of a package is a file system of its own: a payload, or an image's layer. */
bool package_has_root_image_at(enum package package, const struct member *member);
/* Whether it lies in a folder of tests or examples. */
bool package_member_is_fixture(const struct member *member);
