#include "verifiers/secret/shapes/key_armor.h"

#include "base/text/encode.h"
#include "verifiers/secret/shapes/key_format.h"

#include <ctype.h>
#include <string.h>

#define DASHES "-----"
#define PEM_START "BEGIN "
#define PUTTY_START "PuTTY-User-Key-File-"
#define ENCODED_PEM_START "LS0tLS1CRUdJTi" /* the dashes and BEGIN, in base64 */

enum {
    LONGEST_LABEL = 48,
    SHORTEST_LINE = 16, /* of base64; the words of the code around it are shorter */
};

struct span {
    const char *at;
    const char *end;
};

static size_t span_size(struct span span)
{
    return (size_t)(span.end - span.at);
}

static bool span_starts_with(struct span span, const char *prefix)
{
    return span_size(span) >= strlen(prefix) && memcmp(span.at, prefix, strlen(prefix)) == 0;
}

/* What precedes `text`; everything, if it is absent. */
static struct span span_before(struct span span, const char *text)
{
    const char *found = memmem(span.at, span_size(span), text, strlen(text));
    return (struct span){span.at, found ? found : span.end};
}

/* What follows `text`; nothing, if it is absent. */
static struct span span_after(struct span span, const char *text)
{
    const char *found = span_before(span, text).end;
    return (struct span){found == span.end ? found : found + strlen(text), span.end};
}

static bool span_has(struct span span, const char *text)
{
    return span_before(span, text).end != span.end;
}

/* Records where a key lies, and returns true. */
static bool lies_in(struct span span, struct secret *out)
{
    out->start = span.at;
    out->end = span.end;
    out->digit_count = 0;
    return true;
}

static bool is_base64(char character)
{
    return isalnum((uint8_t)character) || character == '+' || character == '/';
}

/* Takes the next run of base64 digits, which is empty at the end. */
static struct span take_word(struct span *text, bool is_patch)
{
    while (text->at < text->end &&
           (!is_base64(*text->at) || (is_patch && *text->at == '+' && text->at[-1] == '\n'))) {
        text->at++;
    }
    const char *start = text->at;
    while (text->at < text->end && is_base64(*text->at)) {
        text->at++;
    }
    return (struct span){start, text->at};
}

static struct span skip_headers(struct span body)
{
    static const char *const headers[] = {"Proc-Type:", "DEK-Info:", "Version:", "Comment:"};
    for (struct span rest = body; rest.at < rest.end && rest.at - body.at < SHORTEST_LINE * 4;
         rest.at++) {
        for (size_t i = 0; i < COUNT_OF(headers); i++) {
            if (!span_starts_with(rest, headers[i])) {
                continue;
            }
            while (rest.at + 1 < rest.end && *rest.at != '\n' && *rest.at != '\r') {
                rest.at++;
            }
            body = rest;
        }
    }
    return body;
}

struct spans {
    LIST_OF(struct span);
};

/*
 * The words of at least `shortest` digits, and those after the last of them, since a key's last
 * line is short. Anything extra at the end does no harm: each format knows its own length.
 */
static struct spans choose_words(struct pool *pool, struct span text, size_t shortest,
                                 bool is_patch)
{
    struct spans words = {0};
    size_t certain = 0;
    for (struct span word; (word = take_word(&text, is_patch)).at < text.end;) {
        if (span_size(word) <= 2 && !isalnum((uint8_t)word.at[0])) {
            continue; /* an operator, or the start of a comment */
        }
        words.count = span_size(word) >= shortest ? certain++ : words.count;
        LIST_ADD(pool, &words, word);
    }
    return words;
}

static void decode_words(struct span text, size_t shortest, bool is_patch, struct buffer *out)
{
    AUTO_POOL pool = {0};
    AUTO_BUFFER digits = {0};
    struct spans words = choose_words(&pool, text, shortest, is_patch);
    LIST_EACH(word, &words) {
        buffer_add(&digits, word->at, span_size(*word));
    }
    buffer_truncate(&digits, digits.size - (digits.size % 4 == 1));
    buffer_add(&digits, "==", (4 - digits.size % 4) % 4);
    base64_decode(buffer_text(&digits), digits.size, out);
}

void key_armor_each_word(const struct secret *secret, word_witness *see, void *context)
{
    AUTO_POOL pool = {0};
    struct spans words = choose_words(&pool, (struct span){secret->start, secret->end},
                                      secret->shortest_word, secret->is_patch);
    size_t left = secret->digit_count;
    for (size_t i = 0; i < words.count && left > 0; i++) {
        size_t size = MIN(span_size(words.items[i]), left);
        const char *end = words.items[i].at + size;
        while (end < secret->end && *end == '=') {
            end++;
        }
        see(context, words.items[i].at, end, i > 0);
        left -= size;
    }
}

/* After key_found, which has left the key's range within `decoded`. Returns true. */
static bool lies_among(struct span text, size_t shortest, bool is_patch,
                       const struct buffer *decoded, struct secret *out)
{
    size_t size = (size_t)(out->end - decoded->bytes);
    lies_in(text, out);
    out->digit_count = howmany(size * 4, 3);
    out->shortest_word = shortest;
    out->is_patch = is_patch;
    return true;
}

static bool parse_pem_body(struct span body, size_t shortest, bool is_patch, struct secret *out)
{
    struct span digits = skip_headers(body);
    AUTO_BUFFER decoded = {0};
    decode_words(digits, shortest, is_patch, &decoded);
    const uint8_t *bytes = (const uint8_t *)buffer_text(&decoded);
    /* The traditional encryption leaves no structure but whole cipher blocks. */
    bool may_be_encrypted = span_has((struct span){body.at, digits.at}, "DEK-Info:") &&
                            decoded.size >= 48 && decoded.size % 8 == 0;
    bool is_key =
        key_parse_der(bytes, decoded.size, out) || key_parse_openssh(bytes, decoded.size, out) ||
        key_parse_pgp(bytes, decoded.size, out) ||
        (may_be_encrypted && key_found("a PEM private key", true, bytes, decoded.size, out));
    return is_key && lies_among(digits, shortest, is_patch, &decoded, out);
}

static bool parse_pem(struct span before, struct span text, struct secret *out)
{
    struct span label = {text.at, text.at + MIN(span_size(text), LONGEST_LABEL)};
    const char *body_start = span_after(label, DASHES).at;
    if (!span_has(label, DASHES) || !span_has(span_before(label, DASHES), "PRIVATE KEY")) {
        return false;
    }
    struct span body = span_before((struct span){body_start, text.end}, DASHES);
    bool is_patch = span_size(before) > strlen(DASHES) && before.end[-(int)sizeof(DASHES)] == '+';
    return parse_pem_body(body, SHORTEST_LINE, is_patch, out) ||
           parse_pem_body(body, 1, is_patch, out);
}

/* A whole PEM file in base64, as Kubernetes keeps it. */
static bool parse_encoded_pem(struct span before, struct span text, struct secret *out)
{
    if (span_size(before) > 0 && is_base64(before.end[-1])) {
        return false;
    }
    AUTO_BUFFER decoded = {0};
    struct span word = take_word(&text, false);
    decode_words(word, 1, false, &decoded);
    const char *pem = buffer_text(&decoded);
    return parse_pem((struct span){pem, pem},
                     (struct span){pem + MIN(decoded.size, strlen(DASHES)), pem + decoded.size},
                     out) &&
           lies_in(word, out);
}

static bool parse_putty(UNUSED struct span before, struct span text, struct secret *out)
{
    struct span file = span_before(span_after(text, PUTTY_START), PUTTY_START);
    struct span private_part = span_after(file, "Private-Lines:");
    if (!span_has(private_part, "Private-MAC:") || !span_has(file, "Public-Lines:")) {
        return false;
    }
    private_part = span_before(private_part, "Private-MAC:");
    take_word(&private_part, false); /* the number of lines */
    AUTO_BUFFER key = {0};
    decode_words(private_part, SHORTEST_LINE, false, &key);
    if (key.size < 24) {
        return false;
    }
    /* In the clear it starts with a number's length; encrypted, it is whole AES blocks. */
    bool has_passphrase = !span_starts_with(span_after(file, "Encryption: "), "none");
    size_t length = big_endian((const uint8_t *)key.bytes, 4);
    return (has_passphrase ? key.size % 16 == 0 : length >= 16 && length <= key.size - 4) &&
           key_found("a PuTTY private key", has_passphrase, key.bytes, key.size, out) &&
           lies_among(private_part, SHORTEST_LINE, false, &key, out);
}

/* Each parser stops before the next key of its kind could start, so time stays linear. */
static const struct {
    const char *prefix;
    bool (*parse)(struct span before, struct span text, struct secret *out);
} armors[] = {
    {PEM_START, parse_pem},
    {ENCODED_PEM_START, parse_encoded_pem},
    {PUTTY_START, parse_putty},
};

const char *key_armor_prefix(size_t index)
{
    return index < COUNT_OF(armors) ? armors[index].prefix : NULL;
}

bool key_armor_parse(size_t index, const char *text, size_t at, size_t end, struct secret *out)
{
    return armors[index].parse((struct span){text, text + at}, (struct span){text + at, text + end},
                               out);
}
