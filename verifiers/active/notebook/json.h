/* Streams JSON as Python writes it, NaN and Infinity included, through yajl. */
#pragma once

#include "verifiers/content/sample.h"

#include <yajl/yajl_parse.h>

#define NOTEBOOK_MAX_VALUE_SIZE (64 * MIB)

/* False if the text is not JSON, a value is too large, or a callback gave up. */
bool notebook_json_read(const struct sample *sample, const yajl_callbacks *callbacks,
                        void *context);
