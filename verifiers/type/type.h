/*
 * The `type` family: what a file is, against its name and its policy. Also notes undisguised code.
 */
#pragma once

#include "verifiers/content/sample.h"
#include "verifiers/type/clues/identifier.h"

/* Reports findings, and returns the content's media type, which is static or in sample->pool. */
const char *type_check(struct identifier *identifier, struct sample *sample);
