#include "report/formats/markdown_text.h"

#include "base/text/text.h"
#include "report/formats/inert.h"

#include <ctype.h>
#include <string.h>

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* No two backticks stay side by side, so two of our own always enclose the rest. */
static void add_span(struct buffer *out, const char *text, size_t size)
{
    if (size == 0) {
        return;
    }
    bool needs_room = memchr(text, '`', size) || text[0] == ' ';
    buffer_add_text(out, needs_room ? "`` " : "`");
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '`' && out->bytes[out->size - 1] == '`') {
            buffer_add_text(out, "\\x60");
        } else {
            buffer_add_char(out, text[i]);
        }
    }
    buffer_add_text(out, needs_room ? " ``" : "`");
}

const char *markdown_code(struct pool *pool, const char *text)
{
    AUTO_BUFFER out = {0};
    const char *inert = inert_text(pool, text, MARKDOWN_LONGEST_TEXT);
    add_span(&out, inert, strlen(inert));
    return pool_text(pool, buffer_text(&out));
}

/* Letters, or a number, with the punctuation of a sentence around them. */
static bool is_plain_word(const char *word, size_t size, bool is_first)
{
    enum {
        SHORTEST_COMMIT = 7
    };
    const char *core = word + (word[0] == '(');
    const char *end = core + strspn(core, isdigit((uint8_t)core[0]) ? DIGITS "." : LETTERS "'-");
    bool may_start_a_list = is_first && isdigit((uint8_t)word[0]) && strchr(".)", word[size - 1]);
    bool may_be_a_link =
        strncasecmp(core, "www.", 4) == 0 || strspn(core, DIGITS "abcdef") >= SHORTEST_COMMIT;
    return isalnum((uint8_t)core[0]) && end + strspn(end, ",.;:)") == word + size &&
           !may_start_a_list && !may_be_a_link;
}

/* Where the words from `text` on stop being all plain, or all otherwise. */
static const char *stretch_end(const char *text, bool is_first, bool *out_is_plain)
{
    const char *end = text + strcspn(text, " ");
    *out_is_plain = is_plain_word(text, (size_t)(end - text), is_first);
    while (*end && is_plain_word(end + 1, strcspn(end + 1, " "), false) == *out_is_plain) {
        end += 1 + strcspn(end + 1, " ");
    }
    return end;
}

const char *markdown_prose(struct pool *pool, const char *text)
{
    AUTO_BUFFER out = {0};
    const char *inert = inert_text(pool, text, MARKDOWN_LONGEST_TEXT);
    for (const char *at = inert + strspn(inert, " "); *at;) {
        bool is_plain = false;
        const char *end = stretch_end(at, out.size == 0, &is_plain);
        const char *span_end = is_plain ? at : end - (end > at + 1 && strchr(",;:", end[-1]));
        add_span(&out, at, (size_t)(span_end - at));
        at = end + (*end == ' ');
        buffer_add(&out, span_end, (size_t)(at - span_end));
    }
    return pool_text(pool, buffer_text(&out));
}

const char *markdown_cell(struct pool *pool, const char *markdown)
{
    AUTO_BUFFER out = {0};
    for (const char *at = markdown; *at; at++) {
        if (*at != '|') {
            buffer_add_char(&out, *at);
        } else {
            /* Renderers disagree on whether \\| is an escaped bar. */
            buffer_add_text(&out, at > markdown && at[-1] == '\\' ? "\\x7c" : "\\|");
        }
    }
    return pool_text(pool, buffer_text(&out));
}
