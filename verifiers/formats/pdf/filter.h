/* The stream filters that are used for text: Flate with its predictors, and the ASCII ones. */
#pragma once

#include "verifiers/formats/pdf/syntax.h"

#define PDF_MAX_STREAM_SIZE (32 * MIB)

/*
 * Decodes `data` in place. False for another filter, damage, or more than PDF_MAX_STREAM_SIZE
 * bytes; `data` then holds what could be decoded, which a viewer would use.
 */
bool pdf_filter_apply(const struct pdf_value *name, const struct pdf_value *parameters,
                      struct buffer *data);
