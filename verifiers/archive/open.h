/* Opening one file as whatever container its bytes show it to be. */
#pragma once

#include "verifiers/formats/listing.h"

/*
 * Fills the listing, and returns what the file is. One that is no container can still have
 * members: a picture's tail, or a zip that it carries. `name` only settles a doubtful or missing
 * signature.
 */
enum container container_open(struct listing *listing, const char *name);

/* A member's content, unpacked if need be. Faults go to the listing's findings. */
struct source container_unpack(struct listing *listing, const struct member *member);

/* The name of a container's MEMBER_LAYER: x.tar.gz holds x.tar, and x.tgz does too. */
const char *container_layer_name(struct pool *pool, enum container container, const char *name);
