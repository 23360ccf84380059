#include "verifiers/tree/names.h"

#include "base/text/path.h"
#include "base/text/text.h"

#include <ctype.h>
#include <string.h>

#define SEPARATORS "/\\"

static bool is_separator(char character)
{
    return character == '/' || character == '\\';
}

static bool has_drive(const char *name)
{
    return isascii(name[0]) && isalpha(name[0]) && name[1] == ':';
}

bool name_climbs(const char *name)
{
    for (name += has_drive(name) ? 2 : 0; *name; name += strspn(name, SEPARATORS)) {
        size_t length = strcspn(name, SEPARATORS);
        /* Windows drops trailing spaces. */
        if (text_starts_with(name, "..") && 2 + strspn(name + 2, " ") == length) {
            return true;
        }
        name += length;
    }
    return false;
}

/* "C:x" is relative to another drive. "a:b" is far more often a plain name, so it is only noted. */
bool name_is_absolute(const char *name)
{
    return is_separator(name[0]) ||
           (has_drive(name) && (is_separator(name[2]) || isupper(name[0])));
}

bool name_leaves(const char *name)
{
    return name_climbs(name) || name_is_absolute(name);
}

static bool has_controls(const char *name)
{
    /* Finder keeps a folder's icon in a file whose name ends with a carriage return. */
    size_t size = strlen(name) - text_is_one_of(path_base(name), "Icon\r ._Icon\r");
    /* In a legacy code page, the bytes of a C1 control are ordinary letters. */
    bool is_utf8 = text_is_utf8(name);
    for (size_t at = 0; at < size;) {
        uint32_t character = 0;
        size_t length = utf8_decode(name + at, size - at, &character);
        character = length > 0 ? character : (uint8_t)name[at];
        at += MAX(length, 1);
        if (code_point_is_bidi_control(character) ||
            (code_point_is_control(character) && (is_utf8 || character < 0x80))) {
            return true;
        }
    }
    return false;
}

static bool is_device_name(const char *component)
{
    char stem[5] = "";
    size_t length = strcspn(component, "./");
    memcpy(stem, component, length < sizeof(stem) ? length : 0);
    if (length == 4 && stem[3] >= '1' && stem[3] <= '9') {
        stem[3] = '\0';
        return text_is_one_of(stem, "com lpt");
    }
    return text_is_one_of(stem, "con prn aux nul");
}

static bool fits_windows(const char *name)
{
    for (const char *at = name; *at; at += strspn(at, "/")) {
        size_t length = strcspn(at, "/");
        bool is_dot = length == 1 && at[0] == '.';
        if (length > 0 && !is_dot && (is_device_name(at) || strchr(". ", at[length - 1]))) {
            return false;
        }
        at += length;
    }
    return !strpbrk(name, "<>:\"|?*\r");
}

/* RULE_COUNT for a name that is safe. */
static enum rule_id fault_of(const char *name)
{
    if (name_climbs(name)) {
        return RULE_PATH_TRAVERSAL;
    }
    if (name_is_absolute(name)) {
        return RULE_PATH_ABSOLUTE;
    }
    return has_controls(name) ? RULE_PATH_CONTROL : RULE_COUNT;
}

void name_check(struct collector *findings, const char *name)
{
    enum rule_id rule = fault_of(name);
    if (rule != RULE_COUNT || !fits_windows(name)) {
        collector_add(findings, rule != RULE_COUNT ? rule : RULE_PATH_WINDOWS, name, NULL);
    }
}

void alias_check(struct collector *findings, const char *name, const char *alias,
                 const char *header)
{
    enum rule_id rule = fault_of(alias);
    if (rule != RULE_COUNT && rule != fault_of(name)) {
        collector_format(findings, rule, name, "its %s calls it \"%s\": %s", header, alias,
                         rules[rule].meaning);
    }
}

static bool same_ascii(const char *left, const char *right, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (left[i] != right[i] && !(is_separator(left[i]) && is_separator(right[i]))) {
            return false;
        }
    }
    return true;
}

static size_t trimmed_length(const char *name)
{
    size_t length = strlen(name);
    while (length > 0 && is_separator(name[length - 1])) {
        length--;
    }
    return length;
}

static size_t ascii_length(const char *name)
{
    size_t length = 0;
    while (name[length] && isascii(name[length])) {
        length++;
    }
    return length;
}

static size_t count_characters(const char *utf8)
{
    size_t count = 0;
    for (; *utf8; utf8++) {
        count += (*utf8 & 0xc0) != 0x80;
    }
    return count;
}

static size_t count_of(const char *name, const char *characters)
{
    size_t count = 0;
    for (; (name = strpbrk(name, characters)); name++) {
        count++;
    }
    return count;
}

/* Recoding keeps the ASCII of a name, in order, and adds no folder. */
static bool can_be_recoded_as(const char *utf8, const char *other)
{
    /* Another spelling, or UTF-8 encoded twice, has another length. This is just another name. */
    if (other[ascii_length(other)] && text_is_utf8(other) &&
        count_characters(utf8) == count_characters(other)) {
        return strlen(utf8) == strlen(other) && same_ascii(utf8, other, strlen(utf8));
    }
    if (count_of(other, "/") > count_of(utf8, SEPARATORS)) {
        return false;
    }
    for (; *utf8; utf8++) {
        while (isascii(*utf8) && *other && !same_ascii(utf8, other, 1)) {
            other++;
        }
        if (isascii(*utf8) && *other++ == '\0') {
            return false;
        }
    }
    return true;
}

bool names_agree(const char *name, const char *other)
{
    name += text_starts_with(name, "./") ? 2 : 0;
    other += text_starts_with(other, "./") ? 2 : 0;
    size_t length = trimmed_length(name);
    size_t other_length = trimmed_length(other);

    size_t front = ascii_length(name);
    if (front >= length) {
        return length == other_length && same_ascii(name, other, length);
    }
    size_t back = 0;
    while (isascii(name[length - back - 1])) {
        back++;
    }
    AUTO_POOL pool = {0};
    return front + back <= other_length && same_ascii(name, other, front) &&
           same_ascii(name + length - back, other + other_length - back, back) &&
           (!text_is_utf8(name) || can_be_recoded_as(pool_bytes(&pool, name, length),
                                                     pool_bytes(&pool, other, other_length)));
}

/* What does not fit is cut, or loses its folders, or is replaced by a placeholder. */
bool name_shortens_to(const char *name, const char *fallback)
{
    enum {
        LONGEST_KEPT_WHOLE = 98
    };
    if (strlen(name) <= LONGEST_KEPT_WHOLE) {
        return names_agree(name, fallback);
    }
    if (name_leaves(fallback) && !name_leaves(name)) {
        return text_starts_with(name, fallback);
    }
    AUTO_POOL pool = {0};
    const char *base = path_base(path_normalize(&pool, fallback));
    return name[ascii_length(name)] || strstr(name, base) || text_ends_with(fallback, ".data") ||
           strstr(fallback, "@Long") || strstr(fallback, "@PathCut") ||
           strstr(fallback, ".paxheader");
}
