/* Finds the outputs in a notebook's JSON, and searches each by its media type. */
#include "base/text/text.h"
#include "verifiers/active/documents.h"
#include "verifiers/active/markup/html.h"
#include "verifiers/active/markup/svg.h"
#include "verifiers/active/notebook/json.h"
#include "verifiers/active/notebook/markdown.h"

#include <string.h>

enum {
    MAX_DEPTH = 4096,
    MAX_KEY_SIZE = 64,
};

/* What a JSON value is, going by the keys that lead to it. An array's items are what it is. */
enum part {
    PART_OTHER,
    PART_NOTEBOOK,
    PART_CELL,
    PART_OUTPUT,
    PART_HTML,
    PART_SVG,
    PART_MARKDOWN,
    PART_SCRIPT,
};

/* Format 3 has worksheets, and keeps an output's forms under short names with no `data` around. */
static const struct {
    enum part parent;
    enum part child;
    const char *keys;
} layout[] = {
    {PART_NOTEBOOK, PART_NOTEBOOK, "worksheets"},
    {PART_NOTEBOOK, PART_CELL, "cells"},
    {PART_CELL, PART_OUTPUT, "outputs"},
    {PART_OUTPUT, PART_OUTPUT, "data"},
    {PART_OUTPUT, PART_HTML, "text/html application/xhtml+xml html"},
    {PART_OUTPUT, PART_SVG, "image/svg+xml svg"},
    {PART_OUTPUT, PART_MARKDOWN, "text/markdown markdown"},
    {PART_OUTPUT, PART_SCRIPT,
     "application/javascript text/javascript application/x-javascript application/ecmascript "
     "text/ecmascript javascript"},
};

struct notebook {
    struct sample *sample;
    enum part containers[MAX_DEPTH];
    size_t depth;
    enum part part;     /* of the next value */
    struct buffer text; /* the output so far, which may come as a list of lines */
    size_t cell_number;
    bool has_outputs;
};

static struct script_search search_output(enum part part, struct buffer *text)
{
    switch (part) {
    case PART_HTML:
        return html_search_text(MARKUP_PAGE, text);
    case PART_SVG:
        return svg_search_text(text);
    case PART_MARKDOWN:
        return markdown_search_text(text);
    default:
        return (struct script_search){
            .found = strspn(text->bytes, " \t\r\n") < text->size ? "JavaScript" : NULL,
        };
    }
}

static void finish_output(struct notebook *notebook)
{
    if (notebook->text.size == 0) {
        return;
    }
    struct script_search search = search_output(notebook->part, &notebook->text);
    if (search.found) {
        sample_report(notebook->sample, RULE_ACTIVE_NOTEBOOK_SCRIPT, NOT_OBSERVED,
                      "the output of cell %zu holds %s", notebook->cell_number, search.found);
    } else if (search.unread) {
        sample_report(notebook->sample, RULE_ACTIVE_UNREADABLE, NOT_OBSERVED,
                      "the output of cell %zu could not be searched for script: %s",
                      notebook->cell_number, search.unread);
    }
    buffer_truncate(&notebook->text, 0);
}

static int on_string(void *context, const uint8_t *bytes, size_t size)
{
    struct notebook *notebook = context;
    if (notebook->part >= PART_HTML) {
        buffer_add(&notebook->text, bytes, size);
    }
    return notebook->text.size <= NOTEBOOK_MAX_VALUE_SIZE;
}

static int on_key(void *context, const uint8_t *bytes, size_t size)
{
    struct notebook *notebook = context;
    finish_output(notebook);
    char key[MAX_KEY_SIZE] = {0};
    memcpy(key, bytes, MIN(size, sizeof(key) - 1));
    key[strcspn(key, "; ")] = '\0'; /* a media type's parameters */

    notebook->part = PART_OTHER;
    for (size_t i = 0; i < COUNT_OF(layout); i++) {
        if (layout[i].parent == notebook->containers[notebook->depth - 1] &&
            text_is_one_of(key, layout[i].keys)) {
            notebook->part = layout[i].child;
        }
    }
    notebook->has_outputs |= notebook->part == PART_OUTPUT;
    return true;
}

static int on_object_start(void *context)
{
    struct notebook *notebook = context;
    if (notebook->depth == MAX_DEPTH) {
        return false;
    }
    notebook->cell_number += notebook->part == PART_CELL;
    notebook->containers[notebook->depth++] = notebook->part;
    return true;
}

static int on_object_end(void *context)
{
    struct notebook *notebook = context;
    finish_output(notebook);
    notebook->part = notebook->containers[--notebook->depth];
    return true;
}

/* Taking numbers as text keeps yajl from refusing those that overflow. */
static int on_number(UNUSED void *context, UNUSED const char *digits, UNUSED size_t size)
{
    return true;
}

static bool could_be_notebook(const struct sample *sample)
{
    if (sample->encoding == ENCODING_BINARY) {
        return false;
    }
    const char *head = (const char *)sample->head;
    head += strspn(head, " \t\r\n\xef\xbb\xbf");
    if (sample_is_named(sample, "ipynb")) {
        return *head == '{' || sample->encoding != ENCODING_BYTES ||
               head == (const char *)sample->head + SAMPLE_HEAD_SIZE;
    }
    return *head == '{' && (strstr(head, "\"cell_type\"") || strstr(head, "\"nbformat\""));
}

enum account notebook_check(struct sample *sample)
{
    static const yajl_callbacks callbacks = {
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_object_start,
        .yajl_map_key = on_key,
        .yajl_end_map = on_object_end,
    };
    if (!could_be_notebook(sample)) {
        return ACCOUNT_DOES_NOT_APPLY;
    }
    struct notebook notebook = {.sample = sample, .part = PART_NOTEBOOK};
    bool is_read = notebook_json_read(sample, &callbacks, &notebook);
    finish_output(&notebook);
    buffer_free(&notebook.text);
    if (!is_read && (notebook.has_outputs || sample_is_named(sample, "ipynb"))) {
        sample_report(sample, RULE_ACTIVE_UNREADABLE, NOT_OBSERVED,
                      "this notebook is not valid JSON, or holds a value too large to read");
    }
    return ACCOUNT_READ;
}
