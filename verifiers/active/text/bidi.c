#include "verifiers/active/text/bidi.h"

#include "base/text/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

enum {
    LRE = 0x202a,
    RLE = 0x202b,
    PDF = 0x202c,
    LRO = 0x202d,
    RLO = 0x202e,
    LRI = 0x2066,
    RLI = 0x2067,
    PDI = 0x2069,
};

enum {
    MINIFIED_LENGTH = 1000,
    MINIFIED_WORD_LENGTH = 12,
};

enum {
    HOLDS_RIGHT_TO_LEFT = 1 << 0,
    HOLDS_WORD = 1 << 1, /* left to right, and longer than the letter of a "%s" */
    HOLDS_SYNTAX = 1 << 2,
    HOLDS_SCOPE = 1 << 3,
    HOLDS_INK = 1 << 4,
};

static bool is_doubtful(struct bidi_scope scope, bool is_closed, bool has_company)
{
    bool is_for_right_to_left = scope.contents & HOLDS_RIGHT_TO_LEFT;
    bool has_word = scope.contents & HOLDS_WORD;
    if (!(scope.contents & HOLDS_INK)) {
        return false; /* a stray control at the end of a line has nothing to move */
    }
    switch (scope.opener) {
    case RLO:
        return !is_for_right_to_left;
    case LRO: /* telephones put a closed one around each number */
        return is_for_right_to_left || has_word || !is_closed;
    case RLE:
    case RLI:
        return !is_for_right_to_left &&
               (!is_closed || scope.contents & (HOLDS_SYNTAX | HOLDS_SCOPE));
    default: /* alone, these move nothing in left-to-right text; Windows puts one before a path */
        return !is_for_right_to_left && !is_closed && scope.opener != LRE &&
               (has_company || scope.contents & HOLDS_SYNTAX);
    }
}

static void close_scope(struct bidi_watch *watch, bool is_closed)
{
    struct bidi_scope scope = watch->scopes[--watch->depth];
    /* A few right-to-left letters must not excuse an override of everything else. */
    bool reverses_word = scope.opener == RLO && scope.contents & HOLDS_WORD;
    watch->line.is_reversing |=
        reverses_word && (scope.balance < 0 || !(scope.contents & HOLDS_RIGHT_TO_LEFT));
    watch->line.is_doubtful |=
        reverses_word || is_doubtful(scope, is_closed, watch->line.had_scope);
    if (watch->depth > 0) {
        watch->scopes[watch->depth - 1].contents |= scope.contents | HOLDS_SCOPE;
    }
    watch->line.had_scope = true;
}

static bool innermost_is_isolate(const struct bidi_watch *watch)
{
    return watch->scopes[watch->depth - 1].opener >= LRI;
}

/* The end of an isolate also ends the embeddings inside it. Without an isolate it ends nothing. */
static void close_isolate(struct bidi_watch *watch)
{
    size_t depth = watch->depth;
    while (depth > 0 && watch->scopes[depth - 1].opener < LRI) {
        depth--;
    }
    while (depth > 0 && watch->depth >= depth) {
        close_scope(watch, true);
    }
}

static void add_control(struct bidi_watch *watch, uint32_t control)
{
    if (control == PDI) {
        close_isolate(watch);
    } else if (control == PDF) {
        if (watch->depth > 0 && !innermost_is_isolate(watch)) {
            close_scope(watch, true);
        }
    } else if (watch->depth < BIDI_MAX_DEPTH) {
        watch->scopes[watch->depth++] = (struct bidi_scope){control};
        watch->word_length = 0;
        watch->line.opener = control;
        watch->line.opener_count++;
        watch->line.is_after_opener = true;
    } else {
        watch->line.is_reversing = true;
    }
}

static void look_for_name(struct bidi_line *line, uint32_t code_point)
{
    const size_t size = sizeof(line->recent) - 1;
    memmove(line->recent, line->recent + 1, size - 1);
    line->recent[size - 1] = (char)(code_point < 0x80 ? tolower((int)code_point) : '?');
    const char *digits = line->recent + size - 4;
    uint32_t number = *digits == '2' ? (uint32_t)strtoul(digits, NULL, 16) : 0;
    line->named = code_point_is_bidi_control(number) ? number : line->named;
    line->names_direction |= text_equal(line->recent, "-to-left") ||
                             text_equal(line->recent, "to-right") ||
                             text_equal(line->recent, "strong i");
}

/* In a list of characters each is higher than the last, with at most a separator between them. */
static void look_for_list(struct bidi_watch *watch, uint32_t code_point, bool is_alphanumeric)
{
    struct bidi_line *line = &watch->line;
    bool is_ascii = code_point > 0 && code_point < 0x80;
    bool goes_on =
        is_ascii ? strchr(" \t\r,-", (int)code_point) != NULL : code_point > watch->last_non_ascii;
    if (!goes_on) {
        bool ends_item = is_ascii && strchr("\"'`]|<", (int)code_point);
        line->has_opener_in_text |= line->is_after_opener && !ends_item;
        line->is_after_opener = false;
        line->moved += is_alphanumeric;
    }
}

static void add_content(struct bidi_watch *watch, uint32_t code_point)
{
    const utf8proc_property_t *property = utf8proc_get_property((utf8proc_int32_t)code_point);
    bool is_mark = property->category == UTF8PROC_CATEGORY_CF;
    bool is_right_to_left = !is_mark && (property->bidi_class == UTF8PROC_BIDI_CLASS_R ||
                                         property->bidi_class == UTF8PROC_BIDI_CLASS_AL);
    watch->right_to_left_letters += is_right_to_left;
    if (watch->depth == 0 || is_mark) {
        return;
    }
    bool is_left_to_right = property->bidi_class == UTF8PROC_BIDI_CLASS_L;
    look_for_list(watch, code_point,
                  is_left_to_right || is_right_to_left ||
                      property->category == UTF8PROC_CATEGORY_ND);
    watch->scopes[watch->depth - 1].balance += is_right_to_left - is_left_to_right;
    watch->word_length = is_left_to_right ? watch->word_length + 1 : 0;
    bool is_syntax = code_point > 0 && code_point < 0x80 && strchr("\";=*{}", (int)code_point);
    watch->scopes[watch->depth - 1].contents |= (is_right_to_left ? HOLDS_RIGHT_TO_LEFT : 0U) |
                                                (watch->word_length >= 3 ? HOLDS_WORD : 0U) |
                                                (is_syntax ? HOLDS_SYNTAX : 0U) |
                                                (code_point > ' ' ? HOLDS_INK : 0U);
}

/*
 * A control in a table reorders the rest of its line like any other: x = "RLI" ;return is an
 * attack. So the line must have nothing to move, be one that nobody reads, or say what it holds.
 */
static bool is_table(const struct bidi_line *line)
{
    bool is_minified =
        line->length > MINIFIED_LENGTH && line->spaces < line->length / MINIFIED_WORD_LENGTH;
    bool is_named = line->named == line->opener || line->names_direction;
    return (!line->has_opener_in_text && (line->moved < 2 || is_minified)) ||
           (line->opener_count == 1 && is_named);
}

static void end_line(struct bidi_watch *watch, int64_t number)
{
    while (watch->depth > 0) {
        close_scope(watch, false);
    }
    const struct bidi_line *line = &watch->line;
    if (line->is_reversing || line->is_doubtful) {
        int64_t *first = is_table(line)       ? &watch->table_line
                         : line->is_reversing ? &watch->reversing_line
                                              : &watch->doubtful_line;
        bool counts = !is_table(line) || line->moved >= 2;
        *first = counts && !*first ? number : *first;
    }
    watch->line = (struct bidi_line){0};
}

void bidi_watch_add(struct bidi_watch *watch, uint32_t code_point, int64_t line)
{
    if (code_point == '\n') {
        end_line(watch, line);
        return;
    }
    if (code_point_is_bidi_control(code_point)) {
        add_control(watch, code_point);
    } else {
        add_content(watch, code_point);
    }
    watch->last_non_ascii = code_point < 0x80 ? watch->last_non_ascii : code_point;
    if (watch->sees_all) {
        watch->line.length += code_point > ' ' && code_point <= '~';
        watch->line.spaces += code_point == ' ';
        look_for_name(&watch->line, code_point);
    }
}
