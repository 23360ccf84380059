#include "verifiers/type/declared.h"

#include "base/text/text.h"
#include "verifiers/type/clues/pdf_shape.h"
#include "verifiers/type/parse/parse.h"

#include <string.h>

enum answer {
    ANSWER_YES,
    ANSWER_OTHER_TYPE,
    ANSWER_BROKEN,
    ANSWER_BEYOND_US,
    ANSWER_UNKNOWN_TYPE,
};

/* A type that the table lacks may still say what it is built on, as application/ld+json does. */
static const struct format *wanted_format(struct pool *pool, const char *declared)
{
    const struct format *format = format_of_media_type(declared);
    const char *suffix = strrchr(declared, '+');
    if (format->kind == KIND_OTHER && suffix) {
        return format_of_media_type(pool_format(pool, "application/%s", suffix + 1));
    }
    if (format->kind == KIND_OTHER && text_starts_with(declared, "text/")) {
        return format_of_media_type("text/plain");
    }
    return format;
}

/* Nearly any text parses as a table of one column, so rule out what is plainly something else. */
static bool could_be_table(const struct sample *sample, const struct content *content)
{
    if (!format_is(content->format, "text/plain")) {
        return false;
    }
    AUTO_TEXT_READER reader = sample_text(sample);
    text_reader_next(&reader);
    const char *text = buffer_text(&reader.chunk);
    char first = text[strspn(text, " \t\r\n")];
    return (first != '{' && first != '[') || parse_text(sample, SYNTAX_JSON).status != PARSE_VALID;
}

static enum answer judge_text(const struct sample *sample, const struct content *content,
                              const struct format *wanted)
{
    static const enum answer answers[] = {
        [PARSE_VALID] = ANSWER_YES,
        [PARSE_INVALID] = ANSWER_BROKEN,
        [PARSE_BEYOND_US] = ANSWER_BEYOND_US,
    };
    if (!content->is_text || (format_is_table(wanted) && !could_be_table(sample, content)) ||
        (wanted->kind == KIND_PAGE && !memchr(sample->head, '<', sample->head_size))) {
        return ANSWER_OTHER_TYPE;
    }
    return answers[parse_text(sample, wanted->syntax).status];
}

static enum answer judge_structure(const struct sample *sample, const struct content *content)
{
    if (content->is_text) {
        return judge_text(sample, content, content->format);
    }
    bool is_whole = content->kind == KIND_PDF ? pdf_shape(sample) == PDF_WHOLE
                                              : content_is_sound(content, sample);
    return is_whole ? ANSWER_YES : ANSWER_BROKEN;
}

/* Whether the content goes by a type that starts with `prefix`, such as "audio/". */
static bool is_in_group(const struct content *content, const char *prefix)
{
    return text_starts_with(content->media_type, prefix) ||
           (content->format->aliases && strstr(content->format->aliases, prefix));
}

static bool is_of_type(const struct sample *sample, const struct content *content,
                       const char *declared, const struct format *wanted)
{
    const char *container = container_info(sample->container)->media_type;
    return text_equal(content->media_type, declared) || format_is(content->format, declared) ||
           text_equal(container, declared) ||
           (wanted->kind != KIND_OTHER &&
            (wanted == content->format || text_equal(container, wanted->media_type)));
}

static enum answer judge(struct pool *pool, const struct sample *sample,
                         const struct content *content, const char *declared)
{
    const struct format *wanted = wanted_format(pool, declared);
    if (text_is_one_of(declared, "application/octet-stream */*")) {
        return ANSWER_YES;
    }
    if (wanted->syntax != SYNTAX_BINARY) {
        return judge_text(sample, content, wanted);
    }
    if (text_ends_with(declared, "/*")) {
        bool is_in = is_in_group(content, pool_bytes(pool, declared, strlen(declared) - 1));
        return is_in ? judge_structure(sample, content) : ANSWER_OTHER_TYPE;
    }
    if (is_of_type(sample, content, declared, wanted)) {
        return judge_structure(sample, content);
    }
    /* A type that is new to us may well be some text, some archive or some bytes. */
    bool is_generic = content->kind == KIND_OTHER || content->kind == KIND_TEXT ||
                      content->kind == KIND_ARCHIVE || content->kind == KIND_SCRIPT;
    return wanted->kind == KIND_OTHER && is_generic ? ANSWER_UNKNOWN_TYPE : ANSWER_OTHER_TYPE;
}

const struct format *declared_check(struct sample *sample, const struct content *content)
{
    static const struct {
        enum rule_id rule;
        const char *reason;
    } reports[] = {
        [ANSWER_OTHER_TYPE] = {RULE_TYPE_DECLARED, "this is something else"},
        [ANSWER_BROKEN] = {RULE_TYPE_DECLARED, "this does not parse as that"},
        [ANSWER_BEYOND_US] = {RULE_CHECK_INCOMPLETE, "this is beyond the limits of its parser"},
        [ANSWER_UNKNOWN_TYPE] = {RULE_CHECK_INCOMPLETE, "Holdgate cannot confirm that type"},
    };
    AUTO_POOL pool = {0};
    const char *declared = sample_declared_type(&pool, sample);
    enum answer answer = judge(&pool, sample, content, declared);
    const struct format *wanted = wanted_format(&pool, declared);
    if (answer != ANSWER_YES) {
        struct parse parse =
            answer == ANSWER_BROKEN ? parse_text(sample, wanted->syntax) : (struct parse){0};
        sample_report(sample, reports[answer].rule, parse.line > 0 ? parse.line : NOT_OBSERVED,
                      "the policy declares %s, but %s%s%s (found %s)", declared,
                      reports[answer].reason, parse.cause ? ": " : "",
                      parse.cause ? parse.cause : "",
                      sample->bytes.size ? content->media_type : "an empty file");
        return NULL;
    }
    return wanted->syntax > SYNTAX_FREE_TEXT ? wanted : NULL;
}
