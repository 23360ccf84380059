#include "mention.h"

#include <string.h>
#include <strings.h>

static bool take(const char **at, const char *word)
{
    bool is_there = strncasecmp(*at, word, strlen(word)) == 0;
    *at += is_there ? strlen(word) : 0;
    return is_there;
}

static bool take_quote(const char **at)
{
    bool is_there = **at == '"' || **at == '\'';
    *at += is_there;
    return is_there;
}

static bool take_separator(const char **at)
{
    *at += strspn(*at, " \t\r\n");
    bool is_there = take(at, ":") || take(at, "=>");
    *at += strspn(*at, " \t");
    return is_there;
}

/* Prose may say "verdict: fine", so a key without quotes counts only before a verdict in them. */
static bool starts_answer(const char *at)
{
    bool is_quoted = take_quote(&at);
    if (!take(&at, "verdict") || take_quote(&at) != is_quoted || !take_separator(&at)) {
        return false;
    }
    return is_quoted ||
           (take_quote(&at) && (take(&at, "PASS") || take(&at, "FAIL") || take(&at, "UNKNOWN")));
}

bool mentions_verdict(const char *text, size_t size)
{
    static const char tail[] = "erdict"; /* after either case of its first letter */
    const char *end = text + size + strnlen(text + size, strlen("verdict"));
    for (const char *at = text; (at = memmem(at, (size_t)(end - at), tail, strlen(tail))); at++) {
        if ((at - text >= 1 && starts_answer(at - 1)) ||
            (at - text >= 2 && starts_answer(at - 2))) {
            return true;
        }
    }
    return false;
}
