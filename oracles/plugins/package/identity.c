#include "identity.h"

#include "fields.h"
#include "support/memory.h"

#include <ctype.h>

static const char digits[] = "0123456789";

char *python_name(const char *text)
{
    char *name = copy_text(text);
    char *out = name;
    while (*text) {
        size_t separators = strspn(text, "-_.");
        *out++ = (char)(separators ? '-' : tolower((unsigned char)*text));
        text += separators ? separators : 1;
    }
    *out = '\0';
    return name;
}

/* Copies a number without its leading zeros, so that zero and no number both leave nothing. */
static const char *copy_number(const char *text, struct buffer *out)
{
    text += strspn(text, "0");
    buffer_add(out, text, strspn(text, digits));
    return text + strspn(text, digits);
}

static const char *copy_release(const char *text, struct buffer *out)
{
    size_t epoch = strspn(text, digits);
    if (text[epoch] == '!') {
        text = copy_number(text, out) + 1;
    }
    buffer_add(out, "!", 1);
    for (text = copy_number(text, out); text[0] == '.' && isdigit((unsigned char)text[1]);) {
        buffer_add(out, ".", 1);
        text = copy_number(text + 1, out);
    }
    while (out->bytes[out->size - 1] == '.') {
        buffer_truncate(out, out->size - 1);
    }
    return text;
}

/* A pre-release, post-release or development part. Returns `text` if none starts there. */
static const char *copy_suffix(const char *text, struct buffer *out)
{
    static const char *const words[][2] = {
        {"alpha", "a"}, {"a", "a"}, {"beta", "b"}, {"b", "b"},   {"preview", "c"}, {"pre", "c"},
        {"rc", "c"},    {"c", "c"}, {"post", "p"}, {"rev", "p"}, {"r", "p"},       {"dev", "d"},
    };
    const char *word = text + (*text && strchr("-_.", *text));
    if (*text == '-' && isdigit((unsigned char)*word)) {
        buffer_add(out, "p", 1);
        return copy_number(word, out);
    }
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strncasecmp(word, words[i][0], strlen(words[i][0])) == 0) {
            buffer_add(out, words[i][1], 1);
            word += strlen(words[i][0]);
            word += *word && strchr("-_.", *word) && isdigit((unsigned char)word[1]);
            return copy_number(word, out);
        }
    }
    return text;
}

char *python_version(const char *text)
{
    struct buffer version = {0};
    text = copy_release(text + (*text == 'v' || *text == 'V'), &version);
    for (const char *next = NULL; (next = copy_suffix(text, &version)) != text;) {
        text = next;
    }
    OWNED char *local = python_name(text);
    buffer_add(&version, " ", 1);
    buffer_add_text(&version, local);
    return version.bytes;
}

char *npm_version(const char *text)
{
    text += strspn(text, "=v");
    return must_have(strndup(text, strcspn(text, "+")));
}

char *debian_version(const char *text)
{
    AUTO_BUFFER version = {0};
    text += text_starts_with(text, "0:") ? 2 : 0;
    for (text = copy_number(text, &version); *text; text = copy_number(text + 1, &version)) {
        buffer_add(&version, text, 1);
    }
    buffer_truncate(&version, version.size - text_ends_with(buffer_text(&version), "-"));
    return copy_text(buffer_text(&version));
}

bool are_same(normalizer *normalize, const char *left, const char *right)
{
    OWNED char *plain_left = normalize(left);
    OWNED char *plain_right = normalize(right);
    return strcmp(plain_left, plain_right) == 0;
}
