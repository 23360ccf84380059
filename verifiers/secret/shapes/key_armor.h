/* Private keys written as text, with whatever a program, patch or setting puts around them. */
#pragma once

#include "verifiers/secret/found.h"

/* Each text that such a key can start with, three bytes or more; NULL after the last. */
typedef void word_witness(void *context, const char *start, const char *end, bool is_continued);

/* Calls `see` for each word of the key's own digits, so that any code between them can be shown. */
void key_armor_each_word(const struct secret *secret, word_witness *see, void *context);

const char *key_armor_prefix(size_t index);
/* Whether that prefix, at text[at], starts a key. All of the text up to `end` surrounds it. */
bool key_armor_parse(size_t index, const char *text, size_t at, size_t end, struct secret *out);
