#include "store/ledger/search.h"

#include "base/text/path.h"
#include "base/text/text.h"

#include <ctype.h>
#include <string.h>

#define HEX "0123456789abcdef"

enum {
    SHORTEST_PREFIX = 6,
    DIGEST_LENGTH = 64
};

char *search_fold(struct pool *pool, const char *text)
{
    char *folded = pool_text(pool, text);
    for (char *at = folded; *at; at++) {
        *at = (char)(*at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at);
    }
    return folded;
}

static char *trim_and_lower(struct pool *pool, const char *typed)
{
    char *text = search_fold(pool, typed + strspn(typed, " \t\r\n"));
    for (size_t size = strlen(text); size > 0 && isspace((uint8_t)text[size - 1]);) {
        text[--size] = '\0';
    }
    return text;
}

/* sha256sum starts a line with a backslash if it has escaped the name. */
static const char *where_digest_would_be(const char *text)
{
    text += text[0] == '\\';
    const char *tagged = text_starts_with(text, "sha256 (") ? strrchr(text, ' ') + 1 : NULL;
    return tagged ? tagged : text + (text_starts_with(text, "sha256:") ? strlen("sha256:") : 0);
}

struct search search_parse(struct pool *pool, const char *typed)
{
    struct search search = {trim_and_lower(pool, typed)};
    const char *start = where_digest_would_be(search.text);
    size_t digits = strspn(start, HEX);
    search.is_whole_digest = digits == DIGEST_LENGTH && (!start[digits] || start[digits] == ' ');
    if (search.is_whole_digest || (digits >= SHORTEST_PREFIX && !start[digits])) {
        search.digest = pool_bytes(pool, start, digits);
    }
    search.text = search.is_whole_digest ? search.digest : search.text;
    search.text += text_starts_with(search.text, "./") ? 2 : 0;
    search.name = path_base(search.text);
    search.is_label = strchr(search.text, '=') != NULL;
    return search;
}
