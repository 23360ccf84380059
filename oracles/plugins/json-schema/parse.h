/*
 * A strict reader of RFC 8259. The libraries each lose something that a verdict can rest on:
 * Jansson rounds numbers, and YAJL alters lone surrogates and lets some broken texts through.
 */
#pragma once

#include "json.h"

struct parse_problem {
    bool is_malformed; /* otherwise it may be JSON, but is ambiguous or beyond a limit */
    uint32_t line;
    char message[300];
};

/* `text` has a NUL after its `size` bytes, and is not needed afterwards. NULL on a problem. */
const struct json *parse_json(struct arena *arena, const char *text, size_t size,
                              struct parse_problem *problem);
