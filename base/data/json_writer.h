/*
 * JSON as text, a part at a time. It spells as jansson 2.14 does, since the chain hashes the text.
 */
#pragma once

#include "base/data/codec.h"

struct json_writer {
    enum json_style style;
    json_t *document; /* a reference, until it is begun */
    struct buffer open_values;
    bool is_broken; /* a deferred array was cut short at an item that is not JSON */
};

#define AUTO_WRITER CLEANUP(json_writer_free) struct json_writer

void json_writer_free(struct json_writer *writer);
/*
 * Appends until `out` has `enough` bytes or a little more. Returns whether there is more to come.
 */
bool json_writer_fill(struct json_writer *writer, struct buffer *out, size_t enough);

/* With a line break after it. Reports through errno. */
bool json_write_file(const json_t *json, enum json_style style, FILE *file);
/* Whether all that is deferred in it can be read. */
bool json_is_sound(const json_t *json);
