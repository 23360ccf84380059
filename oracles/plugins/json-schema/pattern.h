/* ECMA-262 regular expressions, in Unicode mode, run by PCRE2 under limits. */
#pragma once

#include "arena.h"
#include "truth.h"

struct pattern;

/* Lasts as long as the arena. One that does not compile answers MAYBE to everything. */
struct pattern *pattern_compile(struct arena *arena, const char *source, size_t size);
/* Whether it matches anywhere in the text. */
enum truth pattern_search(struct pattern *pattern, const char *text, size_t size);
/* Why it did not compile, or why a search last gave MAYBE; NULL if neither happened. */
const char *pattern_problem(const struct pattern *pattern);
