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
        /* The keys of Azure's emulators of storage and Cosmos DB, and the UUID of every manual. */
        "Eby8vdM02xNO",
        "C2y6yDjf5/R+",
        "123e4567-e89b",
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

static bool is_hex(const char *text, size_t size)
{
    while (size > 0 && (isxdigit((uint8_t)text[size - 1]) || text[size - 1] == '-')) {
        size--;
    }
    return size == 0;
}

static bool has_few_characters(const char *text, size_t size)
{
    bool seen[256] = {0};
    size_t distinct = 0;
    for (size_t i = 0; i < size; i++) {
        distinct += !seen[(uint8_t)text[i]];
        seen[(uint8_t)text[i]] = true;
    }
    return distinct < FEWEST_DISTINCT + (size >= 36 && !is_hex(text, size) ? 4 : 0);
}

/* Words of one case, joined by dashes or underscores. A UUID mixes digits into its words. */
static bool is_phrase(const char *text, size_t size)
{
    size_t joints = 0;
    size_t mixes = 0;
    bool has_upper = false;
    bool has_lower = false;
    for (size_t i = 0; i < size; i++) {
        joints += text[i] == '-' || text[i] == '_';
        mixes += i > 0 && isalnum((uint8_t)text[i - 1]) && isalnum((uint8_t)text[i]) &&
                 !isdigit((uint8_t)text[i - 1]) != !isdigit((uint8_t)text[i]);
        has_upper |= isupper((uint8_t)text[i]) != 0;
        has_lower |= islower((uint8_t)text[i]) != 0;
    }
    return joints >= 2 && has_upper != has_lower && mixes < 4;
}

/* A name in a program: letters, with at least two small ones after each capital. */
static bool is_camel_case(const char *text, size_t size)
{
    size_t since_capital = size;
    for (size_t i = 0; i < size; i++) {
        if (isupper((uint8_t)text[i]) ? since_capital < 2 : !islower((uint8_t)text[i])) {
            return false;
        }
        since_capital = isupper((uint8_t)text[i]) ? 0 : since_capital + 1;
    }
    return since_capital < size;
}

bool filler_is(const char *text, size_t size)
{
    return has_few_characters(text, size) || is_phrase(text, size) || is_camel_case(text, size) ||
           has_run(text, size, 1, 0) || has_run(text, size, 1, 1) || has_run(text, size, 1, -1) ||
           has_run(text, size, 2, 1) || has_telling_word(text, size);
}
