/* An executed Jupyter notebook: every cell of code has run, and none raised an error. */
#include "reading.h"

static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static bool has_tag(const json_t *cell, const char *tag)
{
    const json_t *tags = json_object_get(json_object_get(cell, "metadata"), "tags");
    bool has = false;
    for (size_t i = 0; i < json_array_size(tags); i++) {
        has = has || text_equal(json_string_value(json_array_get(tags, i)), tag);
    }
    return has;
}

/* A source is a string, or a list of them. */
static bool is_blank(const json_t *source)
{
    bool blank = text_is_blank(json_string_value(source));
    for (size_t i = 0; i < json_array_size(source); i++) {
        blank = blank && text_is_blank(json_string_value(json_array_get(source, i)));
    }
    return blank;
}

/* The two tags are those that nbclient honours. */
static void read_code(struct reading *reading, const json_t *cell, size_t number)
{
    struct pool *pool = reading->pool;
    const json_t *outputs = json_object_get(cell, "outputs");
    if (!json_is_number(json_object_get(cell, "execution_count")) &&
        !is_blank(json_object_get(cell, "source")) && !has_tag(cell, "skip-execution")) {
        LIST_ADD(pool, &reading->errors, pool_format(pool, "cell %zu did not run", number));
    }
    for (size_t i = 0; i < json_array_size(outputs) && !has_tag(cell, "raises-exception"); i++) {
        const json_t *output = json_array_get(outputs, i);
        const char *name = text_at(output, "ename");
        if (text_equal(text_at(output, "output_type"), "error")) {
            LIST_ADD(pool, &reading->errors,
                     pool_format(pool, "cell %zu raised %s", number, name ? name : "an error"));
        }
    }
}

void notebook_read(struct reading *reading)
{
    AUTO_BUFFER text = {0};
    if (!reading_text(reading, &text)) {
        return;
    }
    json_error_t error;
    AUTO_JSON *notebook =
        json_loadb(buffer_text(&text), text.size,
                   JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES, &error);
    const json_t *cells = json_object_get(notebook, "cells");
    if (!notebook && json_error_code(&error) == json_error_premature_end_of_input) {
        report_damage(reading, "it is cut short");
    } else if (!json_is_array(cells)) {
        report_gap(reading, "it is not a notebook of format 4 in strict JSON");
    }
    for (size_t i = 0; i < json_array_size(cells) && !reading->is_unread; i++) {
        const char *type = text_at(json_array_get(cells, i), "cell_type");
        if (!type) {
            report_damage(reading, "its cell %zu has no type", i + 1);
        } else if (text_equal(type, "code")) {
            read_code(reading, json_array_get(cells, i), i + 1);
        }
    }
    reading_count(reading, "cells", (int64_t)json_array_size(cells));
}
