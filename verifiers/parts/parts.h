/* Decoding a file that is no archive into its parts. */
#pragma once

#include "verifiers/parts/part.h"

/* Unpacks the formats that only ClamAV reads. It is passed in, since few programs may link that. */
typedef void engine_unpacker(struct parts *parts);

/*
 * Adds the parts to a listing that container_open has filled, and reports what is left encoded.
 * `unpack` may be NULL.
 */
void parts_list(struct listing *listing, const char *name, engine_unpacker *unpack);
