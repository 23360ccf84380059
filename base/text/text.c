#include "base/text/text.h"

#include <string.h>

bool text_equal(const char *left, const char *right)
{
    return left && right ? strcmp(left, right) == 0 : left == right;
}

bool text_is_blank(const char *text)
{
    return !text || text[strspn(text, " \t\r\n")] == '\0';
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    return length >= strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
}

bool text_is_one_of(const char *word, const char *words)
{
    size_t wanted = strlen(word);
    while (*words) {
        size_t length = strcspn(words, " ");
        if (length == wanted && strncasecmp(word, words, length) == 0) {
            return true;
        }
        words += length + strspn(words + length, " ");
    }
    return false;
}

const char *text_plural(size_t count)
{
    return count == 1 ? "" : "s";
}

bool text_is_name(const char *text, const char *also)
{
    enum {
        LONGEST_NAME = 64
    };
    size_t length = 0;
    for (; text[length]; length++) {
        char letter = (char)(text[length] | 0x20);
        bool is_plain =
            (letter >= 'a' && letter <= 'z') || (text[length] >= '0' && text[length] <= '9');
        if (!is_plain && (length == 0 || !strchr(also, text[length]))) {
            return false;
        }
    }
    return length > 0 && length <= LONGEST_NAME;
}
