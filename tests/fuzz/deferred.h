/* Our reader and writer of large JSON, held against jansson's. */
#pragma once

#include "base/data/deferred.h"
#include "base/data/json_writer.h"

#include <stdlib.h>
#include <string.h>

/* Only large values are deferred, so the first ~ stands for many spaces. */
static void inflate(const char *text, size_t size, struct buffer *out)
{
    enum {
        MANY = 64 * 1024 + 1
    };
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '~' && !memchr(text, '~', i)) {
            memset(buffer_extend(out, MANY), ' ', MANY);
        } else {
            buffer_add_char(out, text[i]);
        }
    }
}

static bool agrees_with_jansson(const char *seed, size_t size, enum json_style style)
{
    AUTO_BUFFER text = {0};
    inflate(seed, size, &text);
    AUTO_JSON *whole = json_loadb(buffer_text(&text), text.size, JSON_REJECT_DUPLICATES, NULL);
    char *wanted = json_dumps(whole, style);
    AUTO_BUFFER written = {0};
    AUTO_JSON *json = json_read(text.bytes, text.size, NULL);
    bool is_json = json && json_is_sound(json);
    if (is_json) {
        json_write(json, style, &written);
    }
    bool agrees = wanted ? strcmp(buffer_text(&written), wanted) == 0 : !is_json;
    free(wanted);
    return agrees;
}
