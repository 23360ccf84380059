#include "verifiers/secret/sieve.h"

#include "base/text/encode.h"
#include "verifiers/content/byte_count.h"
#include "verifiers/secret/shapes/key_armor.h"
#include "verifiers/secret/shapes/key_jwk.h"
#include "verifiers/secret/shapes/token.h"

#include <ctype.h>
#include <pthread.h>
#include <string.h>

enum {
    LOOK_AHEAD = 64 * KIB, /* five times the PEM of a 16,384-bit RSA key */
    WINDOW_SIZE = 256 * KIB,
    LONGEST_ESCAPE = sizeof("\\u0000") - 1,
    HASH_BITS = 16,
    LIST_COUNT = 2048,
    GROUP_SIZE = 16,
};

static const struct kind {
    const char *(*prefix)(size_t index);
    bool (*parse)(size_t index, const char *text, size_t at, size_t end, struct secret *out);
} kinds[] = {
    {token_prefix, token_parse},
    {key_armor_prefix, key_armor_parse},
    {key_jwk_prefix, key_jwk_parse},
};

/* A prefix of one kind, in a list of those whose first three bytes have the same hash. */
struct start {
    const char *prefix;
    size_t size;
    const struct kind *kind;
    size_t index;
    struct start *next;
};

/* By the hash of three bytes: the prefixes that may start with them. */
static struct start *starts[LIST_COUNT];
/* And whether one may start there or a byte earlier, so that one look covers two places. */
static bool may_start_nearby[1 << HASH_BITS];

/* Reads four bytes, and ignores the last. */
static size_t hash_start(const char *text)
{
    uint32_t word = 0;
    memcpy(&word, text, sizeof(word));
    return le32toh(word) * (UINT32_C(0x9e3779b1) << 8) >> (32 - HASH_BITS);
}

static void learn_start(const struct kind *kind, size_t index)
{
    static struct pool lasting;
    const char *prefix = kind->prefix(index);
    struct start **last = &starts[hash_start(prefix) % LIST_COUNT];
    while (*last) {
        last = &(*last)->next;
    }
    *last = POOL_NEW(&lasting, struct start);
    **last = (struct start){prefix, strlen(prefix), kind, index};

    may_start_nearby[hash_start(prefix)] = true;
    /* Where a prefix has no fourth byte, it can be any that a token is written in. */
    for (int fourth = ' '; fourth <= '~'; fourth++) {
        const char shifted[4] = {prefix[1], prefix[2], (char)fourth};
        may_start_nearby[hash_start(shifted)] |=
            prefix[3] ? fourth == prefix[3] : isalnum(fourth) || strchr("_-.~", fourth);
    }
}

static void learn_starts(void)
{
    for (const struct kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
        for (size_t i = 0; kind->prefix(i); i++) {
            learn_start(kind, i);
        }
    }
}

void sieve_prepare(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, learn_starts);
}

/*
 * Reads the escape at `text`, which ends in a NUL, and returns its length. An escaped newline
 * becomes a carriage return: it parts words all the same, and is not counted as a line.
 */
static size_t read_escape(const char *text, char *out)
{
    static const char letters[] = "nrt/\"";
    static const char meanings[] = "\r\r\t/\"";
    const char *letter = memchr(letters, text[1], sizeof(letters) - 1);
    if (letter) {
        *out = meanings[letter - letters];
        return 2;
    }
    *out = '\\';
    if (text[1] != 'u') {
        return 1;
    }
    int value = 0;
    for (size_t i = 2; i < LONGEST_ESCAPE; i++) {
        if (hex_digit_value(text[i]) < 0) {
            return 1;
        }
        value = value << 4 | hex_digit_value(text[i]);
    }
    *out = (char)(value == '\n' ? '\r' : value < 0x80 ? value : '?');
    return LONGEST_ESCAPE;
}

static int64_t *origins_of(const struct sieve *sieve)
{
    return (void *)sieve->origins.bytes;
}

static void move_in_window(struct sieve *sieve, size_t to, size_t from, size_t size)
{
    memmove(sieve->window.bytes + to, sieve->window.bytes + from, size);
    if (sieve->witness) {
        memmove(origins_of(sieve) + to, origins_of(sieve) + from, size * sizeof(int64_t));
    }
}

static void truncate_window(struct sieve *sieve, size_t size)
{
    buffer_truncate(&sieve->window, size);
    buffer_truncate(&sieve->origins, size * sizeof(int64_t));
}

/* Undoes, in place, the escapes that start before `stop`. */
static void unescape(struct sieve *sieve, size_t stop)
{
    char *text = sieve->window.bytes;
    size_t from = sieve->unescaped;
    size_t to = from;
    while (from < stop) {
        const char *backslash = memchr(text + from, '\\', stop - from);
        size_t plain = backslash ? (size_t)(backslash - text) - from : stop - from;
        move_in_window(sieve, to, from, plain);
        from += plain;
        to += plain;
        if (backslash && backslash[1] == '\\') {
            from++; /* JSON inside JSON doubles them */
        } else if (backslash) {
            move_in_window(sieve, to, from, 1);
            from += read_escape(backslash, &text[to++]);
        }
    }
    size_t rest = sieve->window.size - from;
    move_in_window(sieve, to, from, rest);
    truncate_window(sieve, to + rest);
    sieve->unescaped = to;
}

static void count_lines(struct sieve *sieve, size_t stop)
{
    if (sieve->line != NOT_OBSERVED) {
        const char *uncounted = sieve->window.bytes + sieve->counted;
        sieve->line += (int64_t)bytes_count(uncounted, stop - sieve->counted, '\n');
    }
    sieve->counted = stop;
}

/* A bit for each pair of places. Nearly all the time goes here, so it does not branch. */
static unsigned likely_pairs(const char *text)
{
    unsigned pairs = 0;
#pragma GCC unroll 8
    for (int i = GROUP_SIZE - 1; i > 0; i -= 2) {
        pairs = 2 * pairs + may_start_nearby[hash_start(text + i)];
    }
    return pairs;
}

static int64_t origin_at(const struct sieve *sieve, const char *place)
{
    size_t at = (size_t)(place - sieve->window.bytes);
    return at < sieve->window.size ? origins_of(sieve)[at] : sieve->end;
}

static void show_witness(void *context, const char *start, const char *end, bool is_continued)
{
    const struct sieve *sieve = context;
    sieve->witness->see(sieve->witness->context, origin_at(sieve, start), origin_at(sieve, end),
                        is_continued);
}

static void tell(struct sieve *sieve, const struct secret *secret, size_t at)
{
    if (sieve->witness && secret->digit_count > 0) {
        key_armor_each_word(secret, show_witness, sieve);
    } else if (sieve->witness) {
        show_witness(sieve, secret->start, secret->end, false);
    } else {
        count_lines(sieve, at);
        secret_report(sieve->sample, secret, sieve->line);
    }
}

static inline void try_place(struct sieve *sieve, size_t at)
{
    const char *text = sieve->window.bytes;
    size_t end = MIN(sieve->unescaped, at + LOOK_AHEAD);
    for (const struct start *start = starts[hash_start(text + at) % LIST_COUNT]; start;
         start = start->next) {
        if (end - at < start->size ||
            text[at + start->size - 1] != start->prefix[start->size - 1] ||
            memcmp(text + at, start->prefix, start->size) != 0) {
            continue;
        }
        struct secret secret = {0};
        if (start->kind->parse(start->index, text, at, end, &secret)) {
            tell(sieve, &secret, at);
            return;
        }
    }
}

/* Tries each place before `stop`, which is at least three bytes from the window's end. */
static void search(struct sieve *sieve, size_t stop)
{
    sieve_prepare();
    const char *text = sieve->window.bytes;
    size_t at = sieve->searched;
    for (; at + GROUP_SIZE <= stop; at += GROUP_SIZE) {
        for (unsigned pairs = likely_pairs(text + at); pairs; pairs &= pairs - 1) {
            size_t first = at + 2 * (size_t)__builtin_ctz(pairs);
            try_place(sieve, first);
            try_place(sieve, first + 1);
        }
    }
    for (; at < stop; at++) {
        try_place(sieve, at);
    }
}

int64_t *sieve_add_origins(struct sieve *sieve, size_t size)
{
    return buffer_extend(&sieve->origins, size * sizeof(int64_t));
}

void sieve_feed(struct sieve *sieve, const void *bytes, size_t size)
{
    buffer_add(&sieve->window, bytes, size);
    if (sieve->window.size < WINDOW_SIZE) {
        return;
    }
    unescape(sieve, sieve->window.size - LONGEST_ESCAPE);
    if (sieve->unescaped < 2 * LOOK_AHEAD) {
        return;
    }
    size_t stop = sieve->unescaped - LOOK_AHEAD;
    search(sieve, stop);
    count_lines(sieve, stop);

    size_t kept = sieve->window.size - (stop - SECRET_LOOK_BEHIND);
    move_in_window(sieve, 0, stop - SECRET_LOOK_BEHIND, kept);
    truncate_window(sieve, kept);
    sieve->unescaped -= stop - SECRET_LOOK_BEHIND;
    sieve->searched = sieve->counted = SECRET_LOOK_BEHIND;
}

void sieve_finish(struct sieve *sieve)
{
    if (sieve->window.size > 0) {
        unescape(sieve, sieve->window.size);
        search(sieve, MAX(sieve->unescaped, 3) - 3);
    }
    buffer_free(&sieve->window);
    buffer_free(&sieve->origins);
}
