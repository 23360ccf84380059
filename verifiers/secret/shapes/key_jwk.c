#include "verifiers/secret/shapes/key_jwk.h"

#include "base/text/text.h"
#include "verifiers/secret/shapes/filler.h"
#include "verifiers/secret/shapes/key_format.h"

#include <ctype.h>
#include <string.h>

#define TYPE_MEMBER "kty"

enum {
    SHORTEST_NUMBER = 42, /* 256 bits in base64, less a leading zero that was dropped */
    SHORTEST_RSA_EXPONENT = 160,
    LONGEST_GAP = 16, /* of quotes and spaces, on either side of a colon */
};

struct member {
    char name[8]; /* empty if it is longer */
    const char *value;
    size_t size;
};

static bool is_word(char character)
{
    return isalnum((uint8_t)character) || (character && strchr("-_+/", character));
}

static const char *skip_word(const char *at, const char *end)
{
    while (at < end && is_word(*at)) {
        at++;
    }
    return at;
}

static const char *skip_gap(const char *at, const char *end)
{
    end = at + MIN(end - at, LONGEST_GAP);
    while (at < end && (*at == '"' || *at == '\'' || *at == ' ' || *at == '\t')) {
        at++;
    }
    return at;
}

/* The word at `at`, with the word that a colon or an arrow gives it as its value, if one does. */
static struct member member_at(const char *at, const char *end)
{
    const char *name_end = skip_word(at, end);
    struct member member = {.value = name_end};
    size_t length = (size_t)(name_end - at);
    memcpy(member.name, at, length < sizeof(member.name) ? length : 0);

    const char *joint = skip_gap(name_end, end);
    size_t joint_size = end - joint < 2 ? 0 : *joint == ':' ? 1 : memcmp(joint, "=>", 2) ? 0 : 2;
    if (joint_size > 0) {
        member.value = skip_gap(joint + joint_size, end);
        member.size = (size_t)(skip_word(member.value, end) - member.value);
    }
    return member;
}

static bool has_value(const struct member *member, const char *value)
{
    return member->size == strlen(value) && memcmp(member->value, value, member->size) == 0;
}

/* A key ends at a brace, or where the next one's type stands, which also keeps time linear. */
static bool is_edge(const char *at, const char *end)
{
    if (*at == 'k' && end - at > (ptrdiff_t)strlen(TYPE_MEMBER)) {
        return memcmp(at, TYPE_MEMBER, strlen(TYPE_MEMBER)) == 0 &&
               !is_word(at[strlen(TYPE_MEMBER)]) && at[strlen(TYPE_MEMBER)] != '=';
    }
    return *at == '{' || *at == '}';
}

/* The documentation of nearly every JOSE library quotes these. */
static bool is_from_an_rfc(const char *number)
{
    static const char *const starts[] = {
        "Eq5xpGnNCivD", "jpsQnnGQmL-Y", "AY5pb7A0UFiB", /* 7515 */
        "kLdtIj6GbDks", "VFCWOqXr8nvZ",                 /* 7516 */
        "870MB6gfuTJ4", "X4cTteJY_gn4",                 /* 7517 */
        "0_NxaRPUMQoA", "VEmDZpDXXK8p",                 /* 7518 */
        "AAhRON2r9cqX", "bWUC9B-EFRIo",                 /* 7520 */
        "nWGxne_9WmC6",                                 /* 8037 */
    };
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        if (text_starts_with(number, starts[i])) {
            return true;
        }
    }
    return false;
}

/* "d" makes the key. Each of the others gives it away too, so the place covers them all. */
static bool find_private_members(const char *at, const char *end, size_t shortest,
                                 struct secret *out)
{
    const char *first = NULL;
    const char *last = NULL;
    bool is_key = false;
    struct hasher keys = {0};
    for (; at < end; at = MAX(skip_word(at, end), at + 1)) {
        struct member member = is_word(*at) ? member_at(at, end) : (struct member){0};
        if (member.size < SHORTEST_NUMBER || !text_is_one_of(member.name, "d p q dp dq qi")) {
            continue;
        }
        first = first ? first : member.value;
        last = member.value + member.size;
        bool is_cut_short = end - last >= 2 && memcmp(last, "..", 2) == 0;
        if (text_equal(member.name, "d") && member.size >= shortest && !is_cut_short &&
            !filler_is(member.value, SHORTEST_NUMBER) && !is_from_an_rfc(member.value)) {
            is_key = key_found("a JWK private key", false, member.value, member.size, out);
            hasher_add(&keys, member.value, member.size);
        }
    }
    key_cover_all(&keys, out);
    out->start = first;
    out->end = last;
    return is_key;
}

const char *key_jwk_prefix(size_t index)
{
    static const char *const prefixes[] = {TYPE_MEMBER "\"", TYPE_MEMBER "'", TYPE_MEMBER ":",
                                           TYPE_MEMBER " "};
    return index < COUNT_OF(prefixes) ? prefixes[index] : NULL;
}

bool key_jwk_parse(UNUSED size_t index, const char *text, size_t at, size_t end, struct secret *out)
{
    struct member type = member_at(text + at, text + end);
    bool is_rsa = has_value(&type, "RSA");
    if (!is_rsa && !has_value(&type, "EC") && !has_value(&type, "OKP")) {
        return false;
    }
    size_t from = at;
    while (from > 0 && at - from < SECRET_LOOK_BEHIND && !is_edge(text + from - 1, text + end)) {
        from--;
    }
    size_t to = at + 1;
    while (to < end && !is_edge(text + to, text + end)) {
        to++;
    }
    return find_private_members(text + from, text + to,
                                is_rsa ? SHORTEST_RSA_EXPONENT : SHORTEST_NUMBER, out);
}
