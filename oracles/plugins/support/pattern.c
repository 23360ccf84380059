#include "support/pattern.h"

#include "support/config.h"
#include "support/memory.h"

bool pattern_compile(const holdgate_call *call, const holdgate_value *source,
                     enum pattern_scope scope, struct pattern *out)
{
    *out = (struct pattern){.source = source->text};
    if (!source->text || !source->text[0]) {
        return config_refuse(call, "%s is not a pattern; write one in quotes", source->json);
    }
    uint32_t flags = scope == PATTERN_WHOLE ? PCRE2_ANCHORED | PCRE2_ENDANCHORED : PCRE2_MULTILINE;
    int error = 0;
    size_t offset = 0;
    out->code = pcre2_compile((PCRE2_SPTR)source->text, PCRE2_ZERO_TERMINATED,
                              flags | PCRE2_UTF | PCRE2_UCP | PCRE2_NEVER_BACKSLASH_C, &error,
                              &offset, NULL);
    if (!out->code) {
        PCRE2_UCHAR message[256];
        pcre2_get_error_message(error, message, sizeof(message));
        return config_refuse(call, "the pattern %s is wrong at character %zu: %s", source->text,
                             offset, (const char *)message);
    }
    pcre2_jit_compile(out->code, PCRE2_JIT_COMPLETE);
    out->match = must_have(pcre2_match_data_create(1, NULL));
    return true;
}

void pattern_free(struct pattern *pattern)
{
    pcre2_match_data_free(pattern->match);
    pcre2_code_free(pattern->code);
}

static int run(const struct pattern *pattern, const char *text, size_t size, uint32_t flags)
{
    return pcre2_match(pattern->code, (PCRE2_SPTR)text, size, 0, flags | PCRE2_NO_UTF_CHECK,
                       pattern->match, NULL);
}

enum match pattern_match(const struct pattern *pattern, const char *text, size_t size)
{
    int result = run(pattern, text, size, 0);
    if (result == PCRE2_ERROR_JIT_STACKLIMIT) {
        result = run(pattern, text, size, PCRE2_NO_JIT);
    }
    return result >= 0 ? MATCH_FOUND : result == PCRE2_ERROR_NOMATCH ? MATCH_NONE : MATCH_UNDECIDED;
}

size_t pattern_offset(const struct pattern *pattern)
{
    return pcre2_get_ovector_pointer(pattern->match)[0];
}
