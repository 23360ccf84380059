/* A codec as a tool's input or output: one table gives both the JSON and its schema. */
#pragma once

#include "base/data/codec.h"

/* `required` has keys with spaces between them. With `is_input`, no other keys are allowed. */
json_t *schema_of(const struct codec *codec, const char *required, bool is_input);
/* As codec_decode, but it refuses unknown keys, and says what a wrong value should have been. */
bool schema_decode(struct pool *pool, const struct codec *codec, const char *required, json_t *json,
                   void *out, struct error *err);
/* As codec_encode, without nulls and empty lists, which would cost a model tokens. */
json_t *schema_encode(const struct codec *codec, const void *value);
