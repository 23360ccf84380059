#include "verifiers/secret/shapes/token.h"

#include "verifiers/secret/shapes/filler.h"
#include "verifiers/secret/shapes/token_shapes.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <ctype.h>
#include <pcre2.h>
#include <pthread.h>
#include <string.h>
#include <zlib.h>

enum {
    LONGEST_REMAINDER = 2048
};

struct matcher {
    const struct token_shape *shape;
    const char *mark;
    pcre2_code *code;
};

/* One for each mark of each shape. They last as long as the process. */
static struct pool lasting;
static struct {
    LIST_OF(struct matcher);
} matchers;

static void add_matcher(const struct token_shape *shape, const char *mark)
{
    const char *pattern = pool_format(
        &lasting, "%s\\Q%s\\E%s", shape->before ? shape->before : WORD_START, mark, shape->after);
    int error = 0;
    PCRE2_SIZE error_at = 0;
    pcre2_code *code =
        must_have(pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED,
                                PCRE2_ANCHORED | PCRE2_NO_START_OPTIMIZE, &error, &error_at, NULL));
    LIST_ADD(&lasting, &matchers, (struct matcher){shape, mark, code});
}

static void compile_shapes(void)
{
    for (const struct token_shape *shape = token_shapes; shape->kind; shape++) {
        for (char *marks = pool_text(&lasting, shape->marks); marks;) {
            add_matcher(shape, strsep(&marks, " "));
        }
    }
}

const char *token_prefix(size_t index)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, compile_shapes);
    return index < matchers.count ? matchers.items[index].mark : NULL;
}

/*
 * GitHub and npm end a token with the CRC-32 of its random part, in base 62. That vouches for one
 * without boundaries, as in a program whose strings are packed end to end.
 */
static size_t checksummed_size(const char *text, size_t size)
{
    enum {
        PREFIX = 4,
        RANDOM = 30,
        TOTAL = 40
    };
    static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    if (size < TOTAL || text[PREFIX - 1] != '_') {
        return 0;
    }
    uLong checksum = crc32(0, (const Bytef *)text + PREFIX, RANDOM);
    for (size_t i = TOTAL - 1; i >= PREFIX + RANDOM; i--, checksum /= 62) {
        if (text[i] != digits[checksum % 62]) {
            return 0;
        }
    }
    return filler_is(text + PREFIX, RANDOM) ? 0 : TOTAL;
}

/* A token can be longer than the part of it that its pattern looks at. */
static const char *end_of_word(const char *at, const char *end)
{
    const char *stop = at + MIN(end - at, LONGEST_REMAINDER);
    while (at < stop && (isalnum((uint8_t)*at) || *at == '_' || *at == '-')) {
        at++;
    }
    return at;
}

static bool match_token(const pcre2_code *code, const char *text, size_t at, size_t end,
                        struct secret *out)
{
    size_t size = checksummed_size(text + at, end - at);
    if (size > 0) {
        out->digest = digest_of(text + at, size);
        out->start = text + at;
        out->end = text + at + size;
        return true;
    }
    pcre2_match_data *match = must_have(pcre2_match_data_create(2, NULL));
    const PCRE2_SIZE *edges = pcre2_get_ovector_pointer(match);
    bool is_token = pcre2_match(code, (PCRE2_SPTR)text, end, at, 0, match, NULL) > 0 &&
                    !filler_is(text + edges[2], edges[3] - edges[2]);
    if (is_token) {
        out->start = text + MIN(edges[0], edges[2]);
        out->digest = digest_of(out->start, (size_t)(text + edges[1] - out->start));
        out->end = end_of_word(text + edges[1], text + end);
    }
    pcre2_match_data_free(match);
    return is_token;
}

bool token_parse(size_t index, const char *text, size_t at, size_t end, struct secret *out)
{
    const struct token_shape *shape = matchers.items[index].shape;
    if (!match_token(matchers.items[index].code, text, at, end, out)) {
        return false;
    }
    out->rule = RULE_SECRET_TOKEN;
    out->kind = shape->kind;
    out->excuse = shape->excuse ? shape->excuse(text, out, text + end) : NULL;
    return true;
}
