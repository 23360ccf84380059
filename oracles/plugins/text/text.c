/* The text oracle: a file is text in the right encoding, of the right length and content. */
#include "support/call.h"
#include "support/config.h"
#include "support/pattern.h"
#include "support/text_file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

enum {
    LARGEST_SEARCHED = 256 * 1024 * 1024,
    LONGEST_EXCERPT = 80
};

static const holdgate_option options[] = {
    {"encoding", 0, "utf-8 (the default), ascii, utf-16, latin-1 or any"},
    {"must_match", 0, "a pattern, or a list of them, that must each be found"},
    {"must_not_match", 0, "a pattern, or a list of them, that must not be found"},
    {"min_lines", 0, "the fewest lines"},
    {"max_lines", 0, "the most lines"},
    {"min_words", 0, "the fewest words; 1 by default, so that a blank file fails"},
    {"max_words", 0, "the most words"},
    {0},
};

struct search {
    struct pattern pattern;
    bool is_wanted;
};

struct rules {
    const char *encoding;
    struct count_range lines;
    struct count_range words;
    struct search *searches;
    size_t search_count;
};

struct content {
    uint64_t line_ends;
    uint64_t words;
    bool is_in_word;
    char last;          /* the byte before, as the file has it */
    struct buffer kept; /* with each line end as \n */
};

static void rules_free(struct rules *rules)
{
    for (size_t i = 0; i < rules->search_count; i++) {
        pattern_free(&rules->searches[i].pattern);
    }
    free(rules->searches);
}

static bool read_searches(const holdgate_call *call, const char *key, bool is_wanted,
                          struct rules *rules)
{
    const holdgate_value *sources = holdgate_get(call->config, key);
    if (sources && holdgate_count(sources) == 0) {
        return config_refuse(call, "%s names no pattern", key);
    }
    for (size_t i = 0; i < holdgate_count(sources); i++) {
        rules->searches = must_have(
            reallocarray(rules->searches, rules->search_count + 1, sizeof(struct search)));
        struct search *search = &rules->searches[rules->search_count++];
        search->is_wanted = is_wanted;
        if (!pattern_compile(call, holdgate_item(sources, i), PATTERN_ANYWHERE, &search->pattern)) {
            return false;
        }
    }
    return true;
}

static bool read_encoding(const holdgate_call *call, const char **out)
{
    static const char *const names[] = {"utf-8", "ascii", "utf-16", "latin-1", "any"};
    const holdgate_value *value = holdgate_get(call->config, "encoding");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (!value || (value->text && strcasecmp(value->text, names[i]) == 0)) {
            *out = names[i];
            return true;
        }
    }
    return config_refuse(call, "encoding must be utf-8, ascii, utf-16, latin-1 or any, not %s",
                         value->json);
}

static bool rules_read(const holdgate_call *call, struct rules *out)
{
    *out = (struct rules){.lines.max = UINT64_MAX, .words.max = UINT64_MAX};
    bool ok = read_encoding(call, &out->encoding) &&
              config_range(call, call->config, "min_lines", "max_lines", &out->lines) &&
              config_range(call, call->config, "min_words", "max_words", &out->words) &&
              read_searches(call, "must_match", true, out) &&
              read_searches(call, "must_not_match", false, out);
    bool has_minimum =
        holdgate_get(call->config, "min_lines") || holdgate_get(call->config, "min_words");
    if (!has_minimum && out->lines.max > 0 && out->words.max > 0) {
        out->words.min = 1;
    }
    return ok;
}

/* Unicode's spaces: the no-break ones, those from U+2000 to U+200A, and the ideographic one. */
static bool starts_with_space(const unsigned char *text)
{
    switch (text[0]) {
    case 0xc2:
        return text[1] == 0xa0;
    case 0xe2:
        return text[1] == 0x80 && (text[2] <= 0x8a || text[2] == 0xaf);
    case 0xe3:
        return text[1] == 0x80 && text[2] == 0x80;
    default:
        return text[0] == ' ' || (text[0] >= '\t' && text[0] <= '\r');
    }
}

static void count_words(struct content *content, const unsigned char *chunk, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if ((chunk[i] & 0xc0) != 0x80) {
            bool is_word = !starts_with_space(chunk + i);
            content->words += is_word && !content->is_in_word;
            content->is_in_word = is_word;
        }
    }
}

/* Counts a chunk's line ends, and rewrites them. Returns its new size. */
static size_t take_line_ends(struct content *content, char *chunk, size_t size)
{
    size_t kept = 0;
    for (size_t i = 0; i < size; i++) {
        char byte = chunk[i];
        if (byte != '\n' || content->last != '\r') {
            chunk[kept] = (char)(byte == '\r' ? '\n' : byte);
            content->line_ends += chunk[kept++] == '\n';
        }
        content->last = byte;
    }
    return kept;
}

static bool read_content(int fd, const char *encoding, bool must_keep, struct content *out)
{
    AUTO_TEXT_FILE text;
    text_file_open(&text, fd, encoding, NULL);
    while (text_file_next(&text)) {
        char *chunk = text.chunk.bytes;
        count_words(out, (const unsigned char *)chunk, text.chunk.size);
        size_t size = take_line_ends(out, chunk, text.chunk.size);
        buffer_add(&out->kept, chunk, must_keep && out->kept.size <= LARGEST_SEARCHED ? size : 0);
    }
    return !text.has_failed;
}

static void content_free(struct content *content)
{
    buffer_free(&content->kept);
}

static void report_match(const holdgate_call *call, const holdgate_file *file,
                         const struct pattern *pattern, const char *text)
{
    const char *match = text + pattern_offset(pattern);
    uint64_t line = 1;
    for (; text < match; text++) {
        line += *text == '\n';
    }
    size_t length = strcspn(match, "\n");
    holdgate_report(call, HOLDGATE_FAIL, "forbidden", file, line, "\"%.*s\" matches %s",
                    (int)(length < LONGEST_EXCERPT ? length : LONGEST_EXCERPT), match,
                    pattern->source);
}

static void run_search(const holdgate_call *call, const holdgate_file *file,
                       const struct search *search, const struct buffer *text)
{
    const struct pattern *pattern = &search->pattern;
    if (text->size > LARGEST_SEARCHED) {
        holdgate_unknown(call, file, 0, "it is over 256 MiB, so it was not searched for %s",
                         pattern->source);
        return;
    }
    enum match match = pattern_match(pattern, buffer_text(text), text->size);
    if (match == MATCH_UNDECIDED) {
        holdgate_unknown(call, file, 0, "the pattern %s backtracks too much; simplify it",
                         pattern->source);
    } else if (match == MATCH_FOUND && !search->is_wanted) {
        report_match(call, file, pattern, buffer_text(text));
    } else if (match == MATCH_NONE && search->is_wanted) {
        holdgate_report(call, HOLDGATE_FAIL, "missing", file, 0, "nothing in it matches %s",
                        pattern->source);
    }
}

/* Nearly any bytes decode as Latin-1 or UTF-16, so decoding alone would prove nothing. */
static bool is_plainly_other(const char *wanted, const char *found)
{
    if (strcmp(wanted, "latin-1") == 0) {
        return strncmp(found, "utf-", 4) == 0;
    }
    bool is_wide = strncmp(found, "utf-16", 6) == 0;
    return strcmp(wanted, "any") != 0 && is_wide != (strcmp(wanted, "utf-16") == 0);
}

static void check_file(const holdgate_call *call, const holdgate_file *file,
                       const struct rules *rules)
{
    CLEANUP(close_descriptor) int fd = call_open(call, file);
    if (fd < 0) {
        return;
    }
    const char *found = encoding_detect(fd);
    if (file->size > 0 && is_plainly_other(rules->encoding, found)) {
        holdgate_report(call, HOLDGATE_FAIL, "encoding", file, 0, "its encoding is %s, not %s",
                        found, rules->encoding);
        return;
    }
    const char *encoding = encoding_resolve(fd, rules->encoding);
    CLEANUP(content_free) struct content content = {0};
    if (!read_content(fd, encoding, rules->search_count > 0, &content)) {
        holdgate_report(call, HOLDGATE_FAIL, "encoding", file, content.line_ends + 1,
                        "this line has bytes that are not text in the encoding %s%s", encoding,
                        encoding_hint(fd, encoding));
        return;
    }
    uint64_t lines = content.line_ends + !strchr("\r\n", content.last);
    call_note(call, file, "encoding", "%s", found);
    call_note(call, file, "lines", "%" PRIu64, lines);
    call_note(call, file, "words", "%" PRIu64, content.words);
    call_check_count(call, file, "lines", lines, rules->lines);
    call_check_count(call, file, "words", content.words, rules->words);
    for (size_t i = 0; i < rules->search_count; i++) {
        run_search(call, file, &rules->searches[i], &content.kept);
    }
}

/* Each fault is a finding, and a finding outranks the PASS returned here. */
static holdgate_verdict check(const holdgate_call *call)
{
    CLEANUP(rules_free) struct rules rules;
    if (!rules_read(call, &rules)) {
        return HOLDGATE_UNKNOWN;
    }
    for (size_t i = 0; i < call->subjects->count; i++) {
        check_file(call, call->subjects->items[i], &rules);
    }
    return HOLDGATE_PASS;
}

static holdgate_verdict validate(const holdgate_call *call)
{
    CLEANUP(rules_free) struct rules rules;
    return rules_read(call, &rules) ? HOLDGATE_PASS : HOLDGATE_FAIL;
}

HOLDGATE_ORACLE = {
    HOLDGATE_ORACLE_HEAD,
    "text",
    HOLDGATE_VERSION,
    "The file is text with the expected encoding, length and content",
    check,
    options,
    validate,
};
