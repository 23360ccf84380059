#include "verifiers/type/parse/parse.h"

#include <string.h>

/* The separator that the first line uses most. */
static char guess_separator(const char *text)
{
    size_t counts[UINT8_MAX + 1] = {0};
    bool is_quoted = false;
    for (; *text && (is_quoted || *text != '\n'); text++) {
        is_quoted ^= *text == '"';
        counts[(uint8_t)*text] += !is_quoted;
    }
    char best = ',';
    for (const char *other = ";\t|"; *other; other++) {
        if (counts[(uint8_t)*other] > counts[(uint8_t)best]) {
            best = *other;
        }
    }
    return best;
}

enum cell_state {
    CELL_START,
    CELL_BARE,
    CELL_QUOTED,
};

static enum cell_state next_cell_state(enum cell_state state, char byte, char separator)
{
    if (state == CELL_QUOTED) {
        /* As at a cell's start, a quote that follows goes back in: it was a doubled one. */
        return byte == '"' ? CELL_START : CELL_QUOTED;
    }
    if (byte == separator || byte == '\n' || byte == '\r') {
        return CELL_START;
    }
    return byte == '"' && state == CELL_START ? CELL_QUOTED : CELL_BARE;
}

/* Rows of unequal length are common, so a table is broken only by a NUL or an unclosed quote. */
static struct parse parse_table(const struct sample *sample, bool has_quoting)
{
    AUTO_TEXT_READER reader = sample_text(sample);
    enum cell_state state = CELL_START;
    for (char separator = 0; text_reader_next(&reader);) {
        const struct buffer *chunk = &reader.chunk;
        if (memchr(chunk->bytes, 0, chunk->size)) {
            return (struct parse){PARSE_INVALID, .cause = "it holds a NUL"};
        }
        if (!separator) {
            separator = guess_separator(chunk->bytes);
        }
        for (size_t i = 0; has_quoting && i < chunk->size; i++) {
            state = next_cell_state(state, chunk->bytes[i], separator);
        }
    }
    return state == CELL_QUOTED ? (struct parse){PARSE_INVALID, .cause = "a quote is never closed"}
                                : (struct parse){PARSE_VALID};
}

struct parse parse_text(const struct sample *sample, enum syntax syntax)
{
    switch (syntax) {
    case SYNTAX_JSON:
    case SYNTAX_JSON_LINES:
        return parse_json(sample, syntax == SYNTAX_JSON_LINES);
    case SYNTAX_XML:
    case SYNTAX_SVG:
        return parse_xml(sample, syntax == SYNTAX_SVG);
    case SYNTAX_CSV:
    case SYNTAX_TSV:
        return parse_table(sample, syntax == SYNTAX_CSV);
    default:
        return (struct parse){PARSE_VALID};
    }
}
