/* Confirms text formats by parsing all of them, streamed. */
#pragma once

#include "verifiers/type/format.h"

enum parse_status {
    PARSE_VALID,
    PARSE_INVALID,
    PARSE_TOO_LARGE, /* one token, or the nesting, needs more memory than a check may use */
};

struct parse {
    enum parse_status status;
    bool has_script; /* of XML and SVG, in the part that was read */
};

struct parse parse_text(const struct sample *sample, enum syntax syntax);

/* The parts of parse_text. */

struct parse parse_json(const struct sample *sample, bool is_lines);
struct parse parse_xml(const struct sample *sample, bool is_svg);

/* A parser that is handed text in pieces. It sets `has_advanced` when it completes a token. */
struct push_parser {
    enum parse_status (*push)(struct push_parser *parser, const char *text, size_t size);
    bool has_advanced;
};

/* Pushes the whole text, or up to the first piece that is not valid. */
enum parse_status parse_push_all(const struct sample *sample, struct push_parser *parser);
