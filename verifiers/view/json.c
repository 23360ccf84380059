/*
 * JSON of any size, indented token by token. Parsing it would round long numbers and drop repeated
 * keys, and a reviewer has to see what the file says.
 */
#include "verifiers/view/formats.h"

#include <string.h>

enum {
    DEEPEST_INDENT = 40
};

struct indenter {
    struct viewer *viewer;
    int64_t depth;
    char previous; /* the last byte outside a string that was no space */
    bool follows_space;
    bool is_in_string;
    bool is_escaped;
};

static bool is_among(char byte, const char *bytes)
{
    return byte && strchr(bytes, byte);
}

static void separate(struct indenter *state, char next)
{
    bool has_opened = is_among(state->previous, "[{");
    bool closes = is_among(next, "]}");
    bool starts_document = state->depth == 0 && state->follows_space && state->previous;
    state->depth = MAX(state->depth - closes, 0);
    if (has_opened != closes || state->previous == ',' || starts_document) {
        viewer_end_line(state->viewer, LINE_CODE);
        viewer_format(state->viewer, "%*s", 2 * (int)MIN(state->depth, DEEPEST_INDENT), "");
    } else if (state->previous == ':' ||
               (state->follows_space && state->previous && !is_among(next, ",:]}"))) {
        viewer_add(state->viewer, " ", 1);
    }
    state->depth += is_among(next, "[{");
}

static void take(struct indenter *state, char byte)
{
    if (state->is_in_string) {
        state->is_in_string = state->is_escaped || byte != '"';
        state->is_escaped = !state->is_escaped && byte == '\\';
    } else if (is_among(byte, " \t\r\n")) {
        state->follows_space = true;
        return;
    } else {
        separate(state, byte);
        state->previous = byte;
        state->follows_space = false;
        state->is_in_string = byte == '"';
    }
    if (byte == '\n') {
        viewer_end_line(state->viewer, LINE_CODE);
    } else {
        viewer_add(state->viewer, &byte, 1);
    }
}

void json_view(struct viewer *viewer)
{
    struct indenter state = {viewer};
    /* Masked first, because a space that is put into a secret would leave it unrecognised. */
    viewer->descent->preview.masked += viewer_mask_file(viewer, viewer->descent->spool);
    AUTO_TEXT_READER reader = sample_text(&viewer->file);
    while (viewer_wants_more(viewer) && text_reader_next(&reader)) {
        for (size_t i = 0; i < reader.chunk.size; i++) {
            take(&state, reader.chunk.bytes[i]);
        }
    }
    viewer_end_line(viewer, LINE_CODE);
}
