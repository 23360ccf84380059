#include "base/text/glob.h"

#include <string.h>

enum {
    MAX_ALTERNATIVES = 1024,
    MAX_GLOB_LENGTH = 4096
};

/* The first of `stops` outside nested braces and not quoted, or the end of the text. */
static const char *find_unquoted(const char *at, const char *stops)
{
    for (int depth = 0; *at && (depth > 0 || !strchr(stops, *at)); at++) {
        if (*at == '\\' && at[1]) {
            at++;
        } else {
            depth += (*at == '{') - (*at == '}' && depth > 0);
        }
    }
    return at;
}

static bool expand_braces(struct pool *pool, const char *text, struct texts *out, struct error *err)
{
    const char *open = find_unquoted(text, "{");
    if (!*open) {
        LIST_ADD(pool, out, text);
        return out->count <= MAX_ALTERNATIVES ||
               error_set(err, ERROR_POLICY, "it has over %d alternatives", MAX_ALTERNATIVES);
    }
    const char *close = find_unquoted(open + 1, "}");
    if (!*close) {
        return error_set(err, ERROR_POLICY, "a { is never closed");
    }
    for (const char *start = open + 1, *end = NULL; start <= close; start = end + 1) {
        end = find_unquoted(start, ",}");
        const char *choice = pool_format(pool, "%.*s%.*s%s", (int)(open - text), text,
                                         (int)(end - start), start, close + 1);
        if (!expand_braces(pool, choice, out, err)) {
            return false;
        }
    }
    return true;
}

bool glob_compile(struct pool *pool, const char *text, struct glob *out, struct error *err)
{
    if (strlen(text) > MAX_GLOB_LENGTH) {
        return error_set(err, ERROR_POLICY, "it is over %d bytes long", MAX_GLOB_LENGTH);
    }
    *out = (struct glob){.text = pool_text(pool, text)};
    return expand_braces(pool, out->text, &out->alternatives, err);
}

/*
 * The matcher keeps the set of positions in the name that the pattern so far can end at, and
 * advances the whole set by one pattern element at a time. Nothing is ever retried.
 */
struct reach {
    const char *name;
    size_t length;
    bool *at; /* length + 1 entries */
};

static void take_run(struct reach *reach, bool crosses_folders)
{
    for (size_t i = 0; i < reach->length; i++) {
        reach->at[i + 1] |= reach->at[i] && (crosses_folders || reach->name[i] != '/');
    }
}

static void take_folders(struct reach *reach)
{
    bool started = false;
    for (size_t i = 0; i < reach->length; i++) {
        started |= reach->at[i];
        reach->at[i + 1] |= started && reach->name[i] == '/';
    }
}

static void take_byte(struct reach *reach, char byte)
{
    for (size_t i = reach->length; i > 0; i--) {
        reach->at[i] = reach->at[i - 1] && reach->name[i - 1] == byte;
    }
    reach->at[0] = false;
}

static void take_any_character(struct reach *reach)
{
    for (size_t i = reach->length; i-- > 0;) {
        if (reach->at[i] && reach->name[i] != '/') {
            size_t end = i + 1;
            while ((reach->name[end] & 0xc0) == 0x80) {
                end++;
            }
            reach->at[end] = true;
        }
        reach->at[i] = false;
    }
}

/* Advances past the pattern's next element, and returns the rest of the pattern. */
static const char *take_element(struct reach *reach, const char *pattern)
{
    size_t stars = strspn(pattern, "*");
    if (stars > 1 && pattern[stars] == '/') {
        take_folders(reach);
        return pattern + stars + 1;
    }
    if (stars > 0) {
        take_run(reach, stars > 1);
        return pattern + stars;
    }
    if (*pattern == '?') {
        reach->at[reach->length] = false;
        take_any_character(reach);
        return pattern + 1;
    }
    pattern += pattern[0] == '\\' && pattern[1];
    take_byte(reach, *pattern);
    return pattern + 1;
}

static bool pattern_matches(const char *pattern, const char *name)
{
    size_t literal = strcspn(pattern, "*?\\");
    if (strncmp(pattern, name, literal) != 0) {
        return false;
    }
    AUTO_POOL pool = {0};
    struct reach reach = {.name = name + literal, .length = strlen(name + literal)};
    reach.at = pool_array(&pool, reach.length + 1, sizeof(bool));
    reach.at[0] = true;
    for (pattern += literal; *pattern;) {
        pattern = take_element(&reach, pattern);
    }
    return reach.at[reach.length];
}

bool glob_matches(const struct glob *glob, const char *name)
{
    LIST_EACH(pattern, &glob->alternatives) {
        if (pattern_matches(*pattern, name)) {
            return true;
        }
    }
    return false;
}

bool globs_match(const struct globs *globs, const char *name)
{
    LIST_EACH(glob, globs) {
        if (glob_matches(glob, name)) {
            return true;
        }
    }
    return false;
}
