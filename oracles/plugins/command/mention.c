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
    if ((*at != 'v' && *at != 'V') || !take(&at, "verdict") || take_quote(&at) != is_quoted ||
        !take_separator(&at)) {
        return false;
    }
    return is_quoted ||
           (take_quote(&at) && (take(&at, "PASS") || take(&at, "FAIL") || take(&at, "UNKNOWN")));
}

bool mentions_verdict(const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (starts_answer(text + i)) {
            return true;
        }
    }
    return false;
}
