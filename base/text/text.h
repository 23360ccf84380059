/* C strings that may hold any bytes, and how to show them without being fooled by them. */
#pragma once

#include "base/data/buffer.h"
#include "base/data/list.h"
#include "base/error.h"

/* NULL equals only NULL. */
bool text_equal(const char *left, const char *right);
/* NULL, empty, or only white space. */
bool text_is_blank(const char *text);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
/* Whether `word` is one of the space-separated `words`, in any ASCII case. */
bool text_is_one_of(const char *word, const char *words);

/* The length of the UTF-8 character at `bytes`, or 0 if it is not a valid one. */
size_t utf8_decode(const void *bytes, size_t size, uint32_t *out_code_point);
/* A surrogate is encoded like any other code point. */
void utf8_append(struct buffer *out, uint32_t code_point);
/* How many of the first bytes are ASCII, and how many are valid UTF-8. */
size_t ascii_span(const char *text, size_t size);
size_t utf8_span(const char *text, size_t size);
/* Steps over \uXXXX, or a surrogate pair of them, and returns the code point; else -1. */
int32_t unicode_escape_take(const char **cursor);
bool text_is_utf8(const char *text);
/* Writes each byte that is not UTF-8 as \xNN. */
char *text_to_utf8(struct pool *pool, const char *text);

bool code_point_is_control(uint32_t code_point);
/* Embeddings, overrides and isolates: the characters that reorder the text after them. */
bool code_point_is_bidi_control(uint32_t code_point);
/* Controls, and the characters that take up no room. */
bool code_point_is_invisible(uint32_t code_point);

enum escape_mode {
    ESCAPE_ONE_LINE,
    ESCAPE_KEEP_LINES, /* newlines, CRLF and tabs pass */
};

/* Appends text that is inert on a terminal: controls and invisible characters are spelled out. */
void text_escape_into(struct buffer *out, const void *bytes, size_t size, enum escape_mode mode);
char *text_escape(struct pool *pool, const char *text);

/* In insertions, deletions, substitutions and swaps of neighbours. */
size_t text_distance(const char *left, const char *right);
/* The candidate that `word` is most likely a slip for, or NULL if none is close. */
const char *text_nearest(const char *word, const struct texts *candidates);

/* Fails for a `word` that is not among `known`, and suggests the nearest. */
bool unknown_word(const char *what, const char *word, const struct texts *known, struct error *err);
/* The position of `word` among `names`, which end with NULL. Without a word, it is the first. */
bool choose_word(const char *what, const char *word, const char *const *names, int *out,
                 struct error *err);

/* "" for one and "s" for any other number. */
const char *text_plural(size_t count);

/* 1 to 64 ASCII letters, digits and characters of `also`, the first being a letter or digit. */
bool text_is_name(const char *text, const char *also);
