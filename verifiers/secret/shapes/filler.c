#include "verifiers/secret/shapes/filler.h"

#include <ctype.h>
#include <string.h>

/* Chance almost never gives such a run, or so few different characters, even in hex. */
enum {
    TELLING_RUN = 6,
    FEWEST_DISTINCT = 8
};

static bool has_telling_word(const char *text, size_t size)
{
    static const char *const words[] = {
        "example",
        "sample",
        "placeholder",
        "redacted",
        "dummy",
        "token",
        "secret",
        "apikey",
        "changeme",
        "replace",
        "insert",
        "deadbeef",
        "qwerty",
        "notreal",
        /* From the examples that GitHub, Stripe and Google print in their documentation. */
        "16C7e42F292c",
        "1B4a2e778383",
        "4eC39HqLyjWD",
        "DaGmWKa4JsXZ",
    };
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        size_t length = strlen(words[i]);
        for (size_t at = 0; at + length <= size; at++) {
            if (strncasecmp(text + at, words[i], length) == 0) {
                return true;
            }
        }
    }
    return false;
}

/* A run in which each character is the one `stride` places earlier, plus `step`. */
static bool has_run(const char *text, size_t size, size_t stride, int step)
{
    size_t length = 0;
    for (size_t i = stride; i < size; i++) {
        int difference = tolower((uint8_t)text[i]) - tolower((uint8_t)text[i - stride]);
        length = difference == step ? length + 1 : 0;
        if (length + 1 >= TELLING_RUN + stride - 1) {
            return true;
        }
    }
    return false;
}

static bool has_few_characters(const char *text, size_t size)
{
    bool seen[256] = {0};
    size_t distinct = 0;
    for (size_t i = 0; i < size; i++) {
        distinct += !seen[(uint8_t)text[i]];
        seen[(uint8_t)text[i]] = true;
    }
    return distinct < FEWEST_DISTINCT + (size >= 36 ? 4 : 0);
}

/* Words of one case, joined by dashes or underscores. */
static bool is_phrase(const char *text, size_t size)
{
    size_t joints = 0;
    bool has_upper = false;
    bool has_lower = false;
    for (size_t i = 0; i < size; i++) {
        joints += text[i] == '-' || text[i] == '_';
        has_upper |= isupper((uint8_t)text[i]) != 0;
        has_lower |= islower((uint8_t)text[i]) != 0;
    }
    return joints >= 2 && has_upper != has_lower;
}

bool filler_is(const char *text, size_t size)
{
    return has_few_characters(text, size) || is_phrase(text, size) || has_run(text, size, 1, 0) ||
           has_run(text, size, 1, 1) || has_run(text, size, 1, -1) || has_run(text, size, 2, 1) ||
           has_telling_word(text, size);
}
