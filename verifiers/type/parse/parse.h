/* Confirms text formats by parsing all of them, streamed. */
#pragma once

#include "verifiers/type/format.h"

enum parse_status {
    PARSE_VALID,
    PARSE_INVALID,
    PARSE_BEYOND_US, /* it needs more memory than a check may use, or an encoding that we lack */
};

struct parse {
    enum parse_status status;
    bool has_script;   /* of XML and SVG, in the part that was read */
    int64_t line;      /* where it is invalid, or 0 */
    const char *cause; /* why, or NULL */
};

struct parse parse_text(const struct sample *sample, enum syntax syntax);

/* The parts of parse_text. */

struct parse parse_json(const struct sample *sample, bool is_lines);
struct parse parse_xml(const struct sample *sample, bool is_svg);
