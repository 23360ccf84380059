#include "verifiers/parts/base64_run.h"

#include <string.h>
#include <strings.h>

enum {
    LONGEST_BREAK = 128,
    NARROWEST_WITHOUT_NEWLINE = 60, /* XML turns the line ends in an attribute into spaces */
};

#define SIX(first, value) \
    [(first)] = (value) + 1, (value) + 2, (value) + 3, (value) + 4, (value) + 5, (value) + 6
#define TEN(first, value) SIX(first, value), (value) + 7, (value) + 8, (value) + 9, (value) + 10
#define LETTERS(first, value) \
    TEN(first, value), TEN((first) + 10, (value) + 10), SIX((first) + 20, (value) + 20)

/* One more than each digit's value. */
static const uint8_t digits[256] = {
    LETTERS('A', 0), LETTERS('a', 26), TEN('0', 52), ['+'] = 63, ['-'] = 63, ['/'] = 64, ['_'] = 64,
};

int base64_digit_value(uint8_t byte)
{
    return digits[byte] - 1;
}

/* Looks from the far end of each window, so that most bytes of ordinary text are never read. */
const uint8_t *base64_run_find(const uint8_t *at, const uint8_t *end)
{
    while (end - at >= BASE64_NARROWEST_LINE) {
        const uint8_t *start = at + BASE64_NARROWEST_LINE;
        while (start > at && digits[start[-1]]) {
            start--;
        }
        if (start == at) {
            return at;
        }
        at = start;
    }
    return end;
}

static bool take(const uint8_t **at, const uint8_t *end, const char *text)
{
    size_t size = strlen(text);
    bool is_there = (size_t)(end - *at) >= size && strncasecmp((const char *)*at, text, size) == 0;
    *at += is_there ? size : 0;
    return is_there;
}

static bool is_one_of(const uint8_t *at, const uint8_t *end, const char *bytes)
{
    return at < end && *at && strchr(bytes, *at);
}

/* JSON, URLs and HTML may escape the two digits that are signs. Returns the value, or -1. */
static int take_escaped_digit(struct base64_run *run)
{
    static const struct {
        const char *text;
        uint8_t digit;
    } escapes[] = {{"\\/", '/'},   {"\\u002f", '/'}, {"\\u002b", '+'}, {"%2f", '/'},   {"%2b", '+'},
                   {"&#43;", '+'}, {"&#x2b;", '+'},  {"&#47;", '/'},   {"&#x2f;", '/'}};
    for (size_t i = 0; is_one_of(run->at, run->end, "\\%&") && i < COUNT_OF(escapes); i++) {
        if (take(&run->at, run->end, escapes[i].text)) {
            return base64_digit_value(escapes[i].digit);
        }
    }
    return -1;
}

static bool take_any(const uint8_t **at, const uint8_t *end, const char *const *texts)
{
    while (*texts && !take(at, end, *texts)) {
        texts++;
    }
    return *texts != NULL;
}

/* Steps over one piece of what parts two lines: indentation, a comment sign, or quoting. */
static bool take_filler(const uint8_t **at, const uint8_t *end)
{
    static const char *const words[] = {"\\r", "\\t",  "&#13;", "&#xd;", "%0d",
                                        "// ", "/// ", "-- ",   NULL};
    bool is_prefix_or_plus = is_one_of(*at, end, "+b") && is_one_of(*at + 1, end, " \r\n\"'");
    if (is_one_of(*at, end, "\\&%/-") && take_any(at, end, words)) {
        return true;
    }
    bool is_filler = is_prefix_or_plus || is_one_of(*at, end, " \t\r\"',#>*;%.\\");
    *at += is_filler;
    return is_filler;
}

/* Where the next line would begin, or NULL if no single line break comes first. */
static const uint8_t *after_break(const struct base64_run *run)
{
    static const char *const soft_breaks[] = {"\\n",   "&#10;",  "&#xa;", "%0a",
                                              "\",\"", "\", \"", NULL};
    const uint8_t *at = run->at;
    const uint8_t *end = at + MIN(run->end - at, LONGEST_BREAK);
    int newlines = 0;
    bool has_soft_break = false;
    for (bool goes_on = true; goes_on;) {
        if (at < end && *at == '\n') {
            at++;
            newlines++;
        } else if (is_one_of(at, end, "\\&%\"") && take_any(&at, end, soft_breaks)) {
            has_soft_break = true;
        } else {
            goes_on = take_filler(&at, end);
        }
    }
    bool is_spaced = at > run->at && at[-1] == ' ' && run->line_length >= NARROWEST_WITHOUT_NEWLINE;
    return newlines == 1 || (newlines == 0 && (has_soft_break || is_spaced)) ? at : NULL;
}

/*
 * A patch's + and the // or -- of a comment are digits too. They show by beginning both of the
 * first two lines, and by making the first too long for whole quads.
 */
static size_t margin_of(const struct base64_run *run, const uint8_t *next)
{
    const uint8_t *first = run->at - run->line_length;
    size_t size = run->line_length % 4;
    for (size_t i = 0; i < size; i++) {
        if (!is_one_of(next + i, run->end, "+-/") || next[i] != first[i] || next[i] != next[0]) {
            return 0;
        }
    }
    return size;
}

/* A shorter line must be a proper end, and not the first word of whatever comes next. */
static bool continues_at(const struct base64_run *run, const uint8_t *line, size_t width)
{
    const uint8_t *at = line;
    while (at < run->end && digits[*at] && (size_t)(at - line) < width) {
        at++;
    }
    bool is_armor = at - line >= 5 && memcmp(line, "-----", 5) == 0;
    if (at == line || is_armor || (size_t)(at - line) == width) {
        return at > line && !is_armor;
    }
    const uint8_t *digits_end = at;
    while (at < digits_end + 2 && is_one_of(at, run->end, "=")) {
        at++;
    }
    bool is_word = is_one_of(at, run->end, ":(=") || (at < run->end && digits[*at]);
    bool is_surely_wrapped = run->line_count > 0 || width % 4 != 0 || width == 64 || width == 76;
    return !is_word &&
           ((at - line) % 4 == 0 || is_surely_wrapped || is_one_of(digits_end, run->end, "\\%&"));
}

/* Wrapped lines are all as long as each other, but for the first and the last. */
static bool take_line_break(struct base64_run *run)
{
    bool is_full = run->line_length >= BASE64_NARROWEST_LINE &&
                   (run->line_count < 2 || run->line_length == run->previous_length) &&
                   memcmp(run->at - 5, "-----", 5) != 0;
    const uint8_t *next = is_full ? after_break(run) : NULL;
    if (!next) {
        return false;
    }
    size_t margin = run->line_count == 0 ? margin_of(run, next) : run->margin;
    size_t width = run->line_length - (run->line_count == 0 ? margin : 0);
    next += MIN(margin, (size_t)(run->end - next));
    if (!continues_at(run, next, width)) {
        return false;
    }
    *run = (struct base64_run){next, run->end, run->line_count + 1, 0, width, margin};
    return true;
}

size_t base64_run_read(struct base64_run *run, uint8_t *out, size_t room)
{
    size_t count = 0;
    while (count < room && !run->has_ended) {
        const uint8_t *at = run->at;
        const uint8_t *stop = at + MIN((size_t)(run->end - at), room - count);
        for (; at < stop && digits[*at]; at++) {
            out[count++] = digits[*at] - 1;
        }
        run->line_length += (size_t)(at - run->at);
        run->at = at;
        int escaped = count < room ? take_escaped_digit(run) : -1;
        if (escaped >= 0) {
            out[count++] = (uint8_t)escaped;
            run->line_length++;
        } else if (count < room) {
            run->has_ended = !take_line_break(run);
        }
    }
    return count;
}
