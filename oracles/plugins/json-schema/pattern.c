#include "pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include "base/text/text.h"
#include <ctype.h>

#include <pcre2.h>
#include <stdio.h>
#include <string.h>

enum {
    MOST_STEPS = 10 * 1000 * 1000,
    MOST_HEAP_KIB = 128 * 1024
};

struct pattern {
    pcre2_code *code;
    char problem[128];
};

/* ECMA-262's \s and \S, as the inside of a class. */
static const char spaces[] = "\\s\\p{Zs}\\u2028\\u2029\\ufeff";
static const char non_spaces[] = "\\w\\x00-\\x08\\x0e-\\x1f!-\\x9f\\xa1-\\u167f\\u1681-\\u1fff"
                                 "\\u200b-\\u2027\\u202a-\\u202e\\u2030-\\u205e\\u2060-\\u2fff"
                                 "\\u3001-\\ufefe\\uff00-\\u{10ffff}";

/* PCRE2 knows the general categories only by their short names. */
static const char categories[] =
    " Letter=L Cased_Letter=L& LC=L& Uppercase_Letter=Lu Lowercase_Letter=Ll Titlecase_Letter=Lt"
    " Modifier_Letter=Lm Other_Letter=Lo Mark=M Combining_Mark=M Nonspacing_Mark=Mn"
    " Spacing_Mark=Mc Enclosing_Mark=Me Number=N Decimal_Number=Nd digit=Nd Letter_Number=Nl"
    " Other_Number=No Punctuation=P punct=P Connector_Punctuation=Pc Dash_Punctuation=Pd"
    " Open_Punctuation=Ps Close_Punctuation=Pe Initial_Punctuation=Pi Final_Punctuation=Pf"
    " Other_Punctuation=Po Symbol=S Math_Symbol=Sm Currency_Symbol=Sc Modifier_Symbol=Sk"
    " Other_Symbol=So Separator=Z Space_Separator=Zs Line_Separator=Zl Paragraph_Separator=Zp"
    " Other=C Control=Cc cntrl=Cc Format=Cf Surrogate=Cs Private_Use=Co Unassigned=Cn ";

struct translation {
    const char *at;
    bool is_in_class;
    struct buffer out;
};

static const char *after_prefix(const char *text, const char *prefix)
{
    return text + (strncmp(text, prefix, strlen(prefix)) == 0 ? strlen(prefix) : 0);
}

/* Starts after the brace of \p{. */
static void translate_property(struct translation *translation)
{
    const char *name = after_prefix(after_prefix(translation->at, "General_Category="), "gc=");
    size_t size = strcspn(name, "}");
    AUTO_BUFFER key = {0};
    buffer_format(&key, " %.*s=", (int)size, name);
    const char *entry = strstr(categories, buffer_text(&key));
    if (entry) {
        buffer_add(&translation->out, entry + key.size, strcspn(entry + key.size, " "));
    } else {
        buffer_add(&translation->out, name, size);
    }
    translation->at = name + size + (name[size] == '}');
    buffer_add(&translation->out, name + size, name[size] == '}');
}

/* Starts after the letter of an escape that stands for a set, such as \d. */
static void translate_set(struct translation *translation, char letter)
{
    if (letter == 's' || letter == 'S') {
        buffer_format(&translation->out, translation->is_in_class ? "%s" : "[%s]",
                      letter == 's' ? spaces : non_spaces);
    } else {
        buffer_format(&translation->out, "\\%c", letter);
    }
    if ((letter == 'p' || letter == 'P') && *translation->at == '{') {
        buffer_add_char(&translation->out, *translation->at++);
        translate_property(translation);
    }
    /* In [\w-.] the hyphen is itself, where PCRE2 would see a faulty range. */
    if (translation->is_in_class && *translation->at == '-') {
        buffer_format(&translation->out, "\\%c", *translation->at++);
    }
}

/* False for a letter such as that of \Z, to which each dialect gives a different meaning. */
static bool translate_escape(struct translation *translation)
{
    int32_t code = unicode_escape_take(&translation->at);
    if (code >= 0) {
        buffer_format(&translation->out, "\\u{%x}", (unsigned)code);
        return true;
    }
    char letter = translation->at[1];
    if (!letter || (isalpha((unsigned char)letter) && !strchr("bBcdDfknpPrsStuvwWx", letter))) {
        return false;
    }
    translation->at += 2;
    if (strchr("dDpPsSwW", letter)) {
        translate_set(translation, letter);
    } else if (letter == 'v') {
        buffer_format(&translation->out, "\\x0b");
    } else {
        buffer_format(&translation->out, "\\%c", letter);
    }
    return true;
}

static void translate_character(struct translation *translation)
{
    char character = *translation->at++;
    if (translation->is_in_class) {
        /* Unescaped, these could be read as a POSIX class such as [:alpha:]. */
        buffer_add(&translation->out, "\\", character && strchr("[:.=", character));
        buffer_add_char(&translation->out, character);
        translation->is_in_class = character != ']';
    } else if (character == '.') {
        buffer_format(&translation->out, "[^\\n\\r\\u2028\\u2029]");
    } else {
        buffer_add_char(&translation->out, character);
        translation->is_in_class = character == '[';
    }
}

static bool translate(struct translation *translation, const char *end)
{
    while (translation->at < end) {
        if (*translation->at != '\\') {
            translate_character(translation);
        } else if (!translate_escape(translation)) {
            return false;
        }
    }
    return true;
}

static void *take_from_arena(size_t size, void *arena)
{
    return arena_take(arena, size);
}

static void leave_to_arena(void *memory, void *arena)
{
    (void)memory;
    (void)arena;
}

static void note_error(struct pattern *pattern, int error)
{
    pcre2_get_error_message(error, (PCRE2_UCHAR *)pattern->problem, sizeof(pattern->problem));
}

struct pattern *pattern_compile(struct arena *arena, const char *source, size_t size)
{
    struct pattern *pattern = arena_take(arena, sizeof(*pattern));
    struct translation translation = {.at = source};
    if (translate(&translation, source + size)) {
        pcre2_compile_context *context = pcre2_compile_context_create(
            pcre2_general_context_create(take_from_arena, leave_to_arena, arena));
        pcre2_set_compile_extra_options(context, PCRE2_EXTRA_ALT_BSUX);
        int error = 0;
        size_t offset = 0;
        pattern->code = pcre2_compile(
            (PCRE2_SPTR)buffer_text(&translation.out), translation.out.size,
            PCRE2_UTF | PCRE2_DOLLAR_ENDONLY | PCRE2_ALLOW_EMPTY_CLASS | PCRE2_MATCH_UNSET_BACKREF,
            &error, &offset, context);
        if (!pattern->code) {
            note_error(pattern, error);
        }
    } else {
        snprintf(pattern->problem, sizeof(pattern->problem), "ECMA-262 has no escape %.2s",
                 translation.at);
    }
    buffer_free(&translation.out);
    return pattern;
}

enum truth pattern_search(struct pattern *pattern, const char *text, size_t size)
{
    if (!pattern->code) {
        return MAYBE;
    }
    int found = PCRE2_ERROR_NOMEMORY;
    pcre2_match_data *match = pcre2_match_data_create(1, NULL);
    pcre2_match_context *limits = pcre2_match_context_create(NULL);
    if (match && limits) {
        pcre2_set_match_limit(limits, MOST_STEPS);
        pcre2_set_heap_limit(limits, MOST_HEAP_KIB);
        found = pcre2_match(pattern->code, (PCRE2_SPTR)text, size, 0, 0, match, limits);
    }
    pcre2_match_context_free(limits);
    pcre2_match_data_free(match);
    if (found >= 0 || found == PCRE2_ERROR_NOMATCH) {
        return truth_of(found >= 0);
    }
    note_error(pattern, found);
    return MAYBE;
}

const char *pattern_problem(const struct pattern *pattern)
{
    return pattern->problem[0] ? pattern->problem : NULL;
}
