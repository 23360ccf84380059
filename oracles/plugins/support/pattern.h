/* Perl-compatible patterns over valid UTF-8. */
#pragma once

#define PCRE2_CODE_UNIT_WIDTH 8
#include <holdgate/oracle.h>
#include <pcre2.h>
#include <stdbool.h>

enum pattern_scope {
    PATTERN_ANYWHERE, /* ^ and $ match at each line */
    PATTERN_WHOLE
};

enum match {
    MATCH_UNDECIDED, /* the pattern backtracked past its limit */
    MATCH_NONE,
    MATCH_FOUND
};

struct pattern {
    const char *source;
    pcre2_code *code;
    pcre2_match_data *match;
};

/* On failure it has reported why. */
bool pattern_compile(const holdgate_call *call, const holdgate_value *source,
                     enum pattern_scope scope, struct pattern *out);
void pattern_free(struct pattern *pattern);

enum match pattern_match(const struct pattern *pattern, const char *text, size_t size);
/* Where the last match began. */
size_t pattern_offset(const struct pattern *pattern);
