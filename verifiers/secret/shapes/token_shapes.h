/* What the tokens of well-known services look like. docs/secrets.md lists them. */
#pragma once

#include "verifiers/secret/found.h"

/* Not the middle of a word, or of base64. A URL escape or a terminal colour is no word. */
#define WORD_START "(?:(?<![[:alnum:]])|(?<=%[[:xdigit:]]{2}|\\[\\dm|[[;]\\d\\dm|\\[m))"

/*
 * A shape is the PCRE2 pattern `before`, one of the `marks`, and the pattern `after`. The match is
 * the token, and the one group its random part, which may also lie behind the mark.
 */
struct token_shape {
    const char *kind;   /* with its article */
    const char *marks;  /* parted by spaces; each has three bytes, or better more */
    const char *after;  /* bounded repeats keep time linear */
    const char *before; /* NULL for the start of a word */
    /* Finds the token's excuse, if it has one, in the text around it. May be NULL. */
    const char *(*excuse)(const char *text, const struct secret *token, const char *end);
};

/* The first that matches counts. The last has no kind. */
extern const struct token_shape token_shapes[];
