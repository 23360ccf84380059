#include "verifiers/active/notebook/json.h"

#include <ctype.h>

enum place {
    BETWEEN_STRINGS,
    IN_STRING,
    AFTER_BACKSLASH,
    IN_NON_FINITE_NUMBER,
};

/* Steps over one byte. NaN and Infinity, which yajl refuses, become a zero and spaces. */
static enum place step(enum place place, char *byte)
{
    if (place == AFTER_BACKSLASH) {
        return IN_STRING;
    }
    if (place == IN_STRING) {
        return *byte == '\\' ? AFTER_BACKSLASH : *byte == '"' ? BETWEEN_STRINGS : IN_STRING;
    }
    bool continues = place == IN_NON_FINITE_NUMBER && isalpha((uint8_t)*byte);
    if (continues || *byte == 'N' || *byte == 'I') {
        *byte = continues ? ' ' : '0';
        return IN_NON_FINITE_NUMBER;
    }
    return *byte == '"' ? IN_STRING : BETWEEN_STRINGS;
}

static bool feed(yajl_handle parser, struct buffer *pending, size_t size)
{
    yajl_status status = yajl_parse(parser, (const uint8_t *)buffer_text(pending), size);
    buffer_drop_front(pending, size);
    return status == yajl_status_ok;
}

/* yajl starts an unfinished token over at each call, so it is only given whole ones. */
static bool feed_all(yajl_handle parser, const struct sample *sample)
{
    AUTO_TEXT_READER reader = sample_text(sample);
    AUTO_BUFFER pending = {0};
    enum place place = BETWEEN_STRINGS;
    while (text_reader_next(&reader)) {
        size_t whole = 0;
        for (size_t i = 0; i < reader.chunk.size; i++) {
            place = step(place, &reader.chunk.bytes[i]);
            if (place == BETWEEN_STRINGS && reader.chunk.bytes[i] == ',') {
                whole = pending.size + i + 1;
            }
        }
        buffer_add(&pending, reader.chunk.bytes, reader.chunk.size);
        if ((whole > 0 && !feed(parser, &pending, whole)) ||
            pending.size > NOTEBOOK_MAX_VALUE_SIZE) {
            return false;
        }
    }
    return feed(parser, &pending, pending.size) && yajl_complete_parse(parser) == yajl_status_ok;
}

bool notebook_json_read(const struct sample *sample, const yajl_callbacks *callbacks, void *context)
{
    yajl_handle parser = must_have(yajl_alloc(callbacks, NULL, context));
    yajl_config(parser, yajl_dont_validate_strings, 1);
    bool is_read = feed_all(parser, sample);
    yajl_free(parser);
    return is_read;
}
