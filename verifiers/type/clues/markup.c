#include "verifiers/type/clues/markup.h"

#include "base/text/text.h"

#include <ctype.h>
#include <string.h>

#define SPACE " \t\r\n\f"
#define HTML "text/html"
#define PHP "text/x-php"

/* Long enough not to turn up by chance in compressed data, and unknown to XML metadata. */
#define TELLING_TAGS "html head body script iframe frameset"
#define OTHER_TAGS                                                                        \
    "a b br button center div embed font form h1 h2 h3 img input link meta object p pre " \
    "span style table textarea title ul video"
#define BARE_COMMANDS "bash env node perl php pypy python python2 python3 pythonw ruby sh"

enum {
    MAX_NAME_SIZE = 64,
    MAX_TAG_SIZE = 1024
};

static bool starts_with_any_case(const char *text, const char *prefix)
{
    return strncasecmp(text, prefix, strlen(prefix)) == 0;
}

static const char *interpreter_type(const char *command)
{
    static const struct {
        const char *name;
        const char *media_type;
    } interpreters[] = {
        {"python", "text/x-python"},  {"pypy", "text/x-python"},
        {"node", "text/javascript"},  {"php", PHP},
        {"perl", "text/x-script"},    {"ruby", "text/x-script"},
        {"sh", "text/x-shellscript"},
    };
    command += strspn(command, " \t");
    size_t word_size = strcspn(command, SPACE);
    char word[MAX_NAME_SIZE] = {0};
    memcpy(word, command, MIN(word_size, sizeof(word) - 1));
    /* Rust attributes and some data formats start with #! too, but not with a program. */
    if (word[0] != '/' && !text_starts_with(word, "./") && !text_is_one_of(word, BARE_COMMANDS)) {
        return NULL;
    }
    size_t line_size = strcspn(command, "\n");
    for (size_t i = 0; i < COUNT_OF(interpreters); i++) {
        if (memmem(command, line_size, interpreters[i].name, strlen(interpreters[i].name))) {
            return interpreters[i].media_type;
        }
    }
    return "text/x-script";
}

/* Whether `tag`, which points behind a '<', has one of `names`, whatever its namespace. */
static bool tag_is(const char *tag, const char *names)
{
    char name[MAX_NAME_SIZE];
    size_t size = 0;
    for (; size + 1 < sizeof(name) && (isalnum((uint8_t)tag[size]) || tag[size] == ':'); size++) {
        name[size] = tag[size];
    }
    name[size] = '\0';
    const char *colon = strchr(name, ':');
    return tag[size] && strchr(SPACE "/>", tag[size]) &&
           text_is_one_of(colon ? colon + 1 : name, names);
}

/* Only known events count: raw pixels spell "on" and a few letters often enough. */
static bool is_handler(const char *attribute)
{
    static const char *const events[] = {
        "onanimation", "onbegin",   "onblur",   "onclick", "onerror",
        "onfocus",     "oninput",   "onkey",    "onload",  "onmouse",
        "onpageshow",  "onpointer", "onscroll", "onstart", "ontoggle",
    };
    const char *end = attribute;
    while (isalpha((uint8_t)*end)) {
        end++;
    }
    bool has_value = end > attribute && end[strspn(end, SPACE)] == '=';
    for (size_t i = 0; has_value && i < COUNT_OF(events); i++) {
        if (starts_with_any_case(attribute, events[i])) {
            return true;
        }
    }
    return false;
}

static bool tag_runs_script(const char *tag)
{
    for (const char *at = tag + 1; isalpha((uint8_t)*tag) && *at != '<' && *at != '>'; at++) {
        if (!isprint((uint8_t)*at) && !isspace((uint8_t)*at)) {
            break;
        }
        if (strchr(SPACE "/\"'=", at[-1]) &&
            (is_handler(at) || starts_with_any_case(at, "javascript:"))) {
            return true;
        }
    }
    return false;
}

static bool is_php(const char *tag)
{
    if (starts_with_any_case(tag, "?php")) {
        return isspace((uint8_t)tag[4]);
    }
    /* The short form is also three shades of grey, so something that PHP says must follow it. */
    static const char *const idioms[] = {"$_GET", "$_POST", "$_REQUEST", "$_COOKIE", "$_SERVER",
                                         "eval(", "exec(",  "passthru(", "phpinfo(", "system("};
    for (size_t i = 0; text_starts_with(tag, "?=") && i < COUNT_OF(idioms); i++) {
        if (memmem(tag, strnlen(tag, MAX_NAME_SIZE), idioms[i], strlen(idioms[i]))) {
            return true;
        }
    }
    return false;
}

static bool is_html_doctype(const char *tag)
{
    const char *name = starts_with_any_case(tag, "!doctype") ? tag + strlen("!doctype") : "";
    return starts_with_any_case(name + strspn(name, SPACE), "html");
}

static const char *past(const char *text, const char *end)
{
    const char *found = strstr(text, end);
    return found ? found + strlen(end) : "";
}

/* The first tag behind comments and the XML declaration, or NULL if text comes first. */
static const char *first_tag(const char *text)
{
    for (;;) {
        text += strspn(text, SPACE);
        if (text_starts_with(text, "<!--")) {
            text = past(text + 2, "-->");
        } else if (text_starts_with(text, "<?x")) {
            text = past(text, ">");
        } else {
            return *text == '<' ? text + 1 : NULL;
        }
    }
}

static const char *root_type(const char *text)
{
    bool is_xml = text_starts_with(text + strspn(text, SPACE), "<?xml");
    const char *tag = first_tag(text);
    if (tag && (is_php(tag) || text_starts_with(tag, "?="))) {
        return PHP;
    }
    if (tag && (tag_is(tag, "svg") || starts_with_any_case(tag, "!doctype svg"))) {
        return "image/svg+xml";
    }
    const char *html_roots = is_xml ? "html" : TELLING_TAGS " " OTHER_TAGS;
    if (tag && (is_html_doctype(tag) || tag_is(tag, html_roots))) {
        return HTML;
    }
    return is_xml ? "application/xml" : NULL;
}

static const char *opening_type(const char *text)
{
    const char *start = text + strspn(text, SPACE);
    if (text_starts_with(start, "#!")) {
        return interpreter_type(start + 2);
    }
    if (starts_with_any_case(start, "@echo off")) {
        return "text/x-msdos-batch";
    }
    return root_type(text);
}

const char *markup_opening(const struct sample *sample)
{
    const char *head = (const char *)sample->head;
    if (sample->encoding <= ENCODING_BYTES) {
        return opening_type(text_starts_with(head, "\xef\xbb\xbf") ? head + 3 : head);
    }
    AUTO_TEXT_READER reader = sample_text(sample);
    text_reader_next(&reader);
    return opening_type(buffer_text(&reader.chunk));
}

static const char *search_window(const struct buffer *window)
{
    const char *end = window->bytes + window->size;
    for (const char *at = window->bytes; (at = memchr(at, '<', (size_t)(end - at)));) {
        const char *tag = ++at;
        if (is_php(tag)) {
            return PHP;
        }
        if (is_html_doctype(tag) || tag_is(tag, TELLING_TAGS) || tag_runs_script(tag)) {
            return HTML;
        }
    }
    return NULL;
}

const char *markup_search(const struct sample *sample)
{
    AUTO_TEXT_READER reader = sample_text(sample);
    AUTO_BUFFER window = {0};
    const char *found = NULL;
    while (!found && text_reader_next(&reader)) {
        buffer_add(&window, reader.chunk.bytes, reader.chunk.size);
        found = search_window(&window);
        buffer_drop_front(&window, window.size - MIN(window.size, MAX_TAG_SIZE));
    }
    return found;
}
