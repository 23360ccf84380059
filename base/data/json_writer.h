/* JSON as text, byte for byte as jansson writes it, and several times faster on a large report. */
#pragma once

#include "base/data/buffer.h"

#include <jansson.h>

enum json_style {
    JSON_STYLE_COMPACT,
    /* The other two are ASCII, since C1 and bidi controls could otherwise reach a terminal. */
    JSON_STYLE_ASCII,
    JSON_STYLE_INDENTED,
};

void json_write(const json_t *json, enum json_style style, struct buffer *out);
