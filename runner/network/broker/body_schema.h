/*
 * JSON Schema for a request's body. oracles/body_schema provides it, from the oracle's validator.
 */
#pragma once

#include "base/data/buffer.h"
#include "base/data/pool.h"

/* What is wrong with the schema, or else with `body` unless that is NULL; or NULL. Thread-safe. */
const char *body_schema_check(struct pool *pool, const char *schema, const struct buffer *body);
