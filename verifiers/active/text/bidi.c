#include "verifiers/active/text/bidi.h"

#include "base/text/text.h"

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

static void close_scope(struct bidi_watch *watch, bool is_closed, int64_t line)
{
    struct bidi_scope scope = watch->scopes[--watch->depth];
    if (!watch->reversing_line && scope.opener == RLO && scope.contents & HOLDS_WORD &&
        !(scope.contents & HOLDS_RIGHT_TO_LEFT)) {
        watch->reversing_line = line;
    }
    /* One right-to-left letter must not excuse an override of everything else. */
    bool reverses_word = scope.opener == RLO && scope.contents & HOLDS_WORD;
    if (!watch->doubtful_line &&
        (reverses_word || is_doubtful(scope, is_closed, watch->line_had_scope))) {
        watch->doubtful_line = line;
    }
    if (watch->depth > 0) {
        watch->scopes[watch->depth - 1].contents |= scope.contents | HOLDS_SCOPE;
    }
    watch->line_had_scope = true;
}

static bool innermost_is_isolate(const struct bidi_watch *watch)
{
    return watch->scopes[watch->depth - 1].opener >= LRI;
}

/* The end of an isolate also ends the embeddings inside it. Without an isolate it ends nothing. */
static void close_isolate(struct bidi_watch *watch, int64_t line)
{
    size_t depth = watch->depth;
    while (depth > 0 && watch->scopes[depth - 1].opener < LRI) {
        depth--;
    }
    while (depth > 0 && watch->depth >= depth) {
        close_scope(watch, true, line);
    }
}

static void add_control(struct bidi_watch *watch, uint32_t control, int64_t line)
{
    if (control == PDI) {
        close_isolate(watch, line);
    } else if (control == PDF) {
        if (watch->depth > 0 && !innermost_is_isolate(watch)) {
            close_scope(watch, true, line);
        }
    } else if (watch->depth < BIDI_MAX_DEPTH) {
        watch->scopes[watch->depth++] = (struct bidi_scope){control};
        watch->word_length = 0;
    } else if (!watch->reversing_line) {
        watch->reversing_line = line;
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
    watch->word_length = property->bidi_class == UTF8PROC_BIDI_CLASS_L ? watch->word_length + 1 : 0;
    bool is_syntax = code_point > 0 && code_point < 0x80 && strchr("\";=*{}", (int)code_point);
    watch->scopes[watch->depth - 1].contents |= (is_right_to_left ? HOLDS_RIGHT_TO_LEFT : 0U) |
                                                (watch->word_length >= 3 ? HOLDS_WORD : 0U) |
                                                (is_syntax ? HOLDS_SYNTAX : 0U) |
                                                (code_point > ' ' ? HOLDS_INK : 0U);
}

void bidi_watch_add(struct bidi_watch *watch, uint32_t code_point, int64_t line)
{
    if (code_point == '\n') {
        while (watch->depth > 0) {
            close_scope(watch, false, line);
        }
        watch->line_had_scope = false;
    } else if (code_point_is_bidi_control(code_point)) {
        add_control(watch, code_point, line);
    } else {
        add_content(watch, code_point);
    }
}
