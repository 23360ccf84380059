/* A Jupyter notebook: its cells, and what they printed and plotted. */
#include "base/text/encode.h"
#include "base/text/text.h"
#include "verifiers/view/formats.h"

#include <string.h>

/* The forms of an output that can be shown, the best first. */
static const char *const media_types[] = {"image/png",     "image/jpeg",    "image/gif",
                                          "image/svg+xml", "text/markdown", "text/plain"};

static const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

/* A notebook's text is a string, or a list of them. */
static void join(const json_t *value, const char *separator, struct buffer *out)
{
    buffer_add(out, json_string_value(value), json_string_length(value));
    for (size_t i = 0; i < json_array_size(value); i++) {
        const json_t *item = json_array_get(value, i);
        buffer_add(out, json_string_value(item), json_string_length(item));
        buffer_add_text(out, separator);
    }
}

/* Kernels colour what they print. */
static void write_printed(struct viewer *viewer, const json_t *value, const char *separator)
{
    AUTO_BUFFER text = {0};
    AUTO_BUFFER plain = {0};
    join(value, separator, &text);
    for (size_t at = 0; at < text.size; at++) {
        const char *rest = text.bytes + at;
        size_t length = text_starts_with(rest, "\x1b[") ? 2 + strspn(rest + 2, "0123456789;") : 0;
        if (length > 0 && rest[length] == 'm') {
            at += length;
        } else {
            buffer_add_char(&plain, *rest);
        }
    }
    viewer_lines(viewer, LINE_OUTPUT, plain.bytes, plain.size);
}

static void write_form(struct viewer *viewer, const char *type, const json_t *value)
{
    AUTO_BUFFER text = {0};
    AUTO_BUFFER decoded = {0};
    join(value, "", &text);
    if (text_equal(type, "text/plain")) {
        write_printed(viewer, value, "");
    } else if (text_equal(type, "text/markdown")) {
        markdown_write(viewer, &text);
    } else {
        const struct buffer *bytes =
            base64_decode(buffer_text(&text), text.size, &decoded) ? &decoded : &text;
        picture_write(viewer, source_in_memory(buffer_text(bytes), bytes->size), type);
    }
}

/* Jupyter prefers HTML and scripts to all of those forms, so a reviewer is told of them. */
static void write_bundle(struct viewer *viewer, json_t *bundle)
{
    const char *shown = NULL;
    for (size_t i = 0; !shown && i < COUNT_OF(media_types); i++) {
        shown = json_object_get(bundle, media_types[i]) ? media_types[i] : NULL;
    }
    if (shown) {
        write_form(viewer, shown, json_object_get(bundle, shown));
    }
    const char *type = NULL;
    const json_t *value = NULL;
    json_object_foreach(bundle, type, value) {
        if (!text_equal(type, shown) && !text_equal(type, "text/plain")) {
            viewer_format(viewer, "not shown: this output as %s", type);
            viewer_end_line(viewer, LINE_REMARK);
        }
    }
}

static void write_cell(struct viewer *viewer, const json_t *cell)
{
    AUTO_BUFFER source = {0};
    join(json_object_get(cell, "source"), "", &source);
    if (text_equal(text_of(cell, "cell_type"), "markdown")) {
        markdown_write(viewer, &source);
    } else {
        viewer_lines(viewer, LINE_CODE, source.bytes, source.size);
    }
    const char *name = NULL;
    json_t *bundle = NULL;
    json_object_foreach(json_object_get(cell, "attachments"), name, bundle) {
        write_bundle(viewer, bundle);
    }
    const json_t *outputs = json_object_get(cell, "outputs");
    if (json_array_size(outputs) > 0) {
        viewer_format(viewer, "output");
        viewer_end_line(viewer, LINE_REMARK);
    }
    for (size_t i = 0; i < json_array_size(outputs); i++) {
        const json_t *output = json_array_get(outputs, i);
        write_printed(viewer, json_object_get(output, "text"), "");
        write_printed(viewer, json_object_get(output, "traceback"), "\n");
        write_bundle(viewer, json_object_get(output, "data"));
    }
}

void notebook_view(struct viewer *viewer)
{
    AUTO_BUFFER text = {0};
    if (!viewer_read_text(viewer, &text)) {
        return;
    }
    AUTO_JSON *notebook =
        json_loadb(buffer_text(&text), text.size,
                   JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES, NULL);
    const json_t *cells = json_object_get(notebook, "cells");
    if (!json_is_array(cells)) {
        viewer_note(viewer,
                    "this is not a notebook of format 4 in strict JSON, so it is only indented");
        json_view(viewer);
    }
    for (size_t i = 0; i < json_array_size(cells); i++) {
        const json_t *cell = json_array_get(cells, i);
        if (viewer_section(viewer, pool_format(viewer->descent->pool, "Cell %zu, %s", i + 1,
                                               text_of(cell, "cell_type")))) {
            write_cell(viewer, cell);
        }
    }
}
