/*
 * JUnit XML has no specification, and its writers count in different ways. So the elements are
 * counted, and a suite's totals are only a reason for doubt.
 */
#include "base/text/text.h"
#include "results.h"

#include <expat.h>
#include <limits.h>
#include <stdlib.h>

enum {
    LONGEST_REASON = 300,
    LONGEST_TRACE = 16 * 1024
};

struct test {
    const char *name;
    const char *path;
    uint64_t line;
    size_t first_result;
    bool is_skipped;
    bool is_todo;
};

struct reader {
    struct results *results;
    size_t depth;
    bool is_junit;
    const char *suite;
    struct test test; /* has no name outside a test */
    bool is_in_failure;
    const char *failure_message;
    struct buffer trace;
    bool claims_failures;
    bool lists_failures;
};

static const char *attribute(const char **attributes, const char *name, const char *fallback)
{
    for (; *attributes; attributes += 2) {
        if (text_equal(attributes[0], name) && attributes[1][0]) {
            return attributes[1];
        }
    }
    return fallback;
}

static uint64_t number_in(const char **attributes, const char *name)
{
    return strtoull(attribute(attributes, name, "0"), NULL, 10);
}

static void start_test(struct reader *reader, const char **attributes)
{
    struct pool *pool = reader->results->pool;
    const char *class = attribute(attributes, "classname", reader->suite);
    const char *name = attribute(attributes, "name", "a test without a name");
    bool needs_class = !text_starts_with(name, class);
    reader->test = (struct test){
        .name = needs_class ? pool_format(pool, "%.500s.%s", class, name) : pool_text(pool, name),
        .path = pool_text(pool, attribute(attributes, "file", NULL)),
        .line = number_in(attributes, "line"),
        .first_result = reader->results->count,
        /* GoogleTest and CTest */
        .is_skipped =
            text_is_one_of(attribute(attributes, "status", "run"), "notrun disabled skipped"),
    };
}

static void end_test(struct reader *reader)
{
    struct results *results = reader->results;
    if (reader->test.is_todo) { /* Node lists the failure of a test that is expected to fail */
        results->count = reader->test.first_result;
    }
    if (reader->test.name) {
        results->tests_skipped += reader->test.is_skipped;
        results->tests_run += !reader->test.is_skipped;
    }
    reader->test = (struct test){0};
}

/* The start of a text, on one line. */
static const char *abridge(struct pool *pool, const char *text)
{
    AUTO_BUFFER line = {0};
    while (*(text += strspn(text, " \t\r\n")) && line.size < LONGEST_REASON) {
        size_t length = strcspn(text, " \t\r\n");
        buffer_format(&line, "%s%.*s", line.size > 0 ? " " : "", (int)MIN(length, LONGEST_REASON),
                      text);
        text += length;
    }
    return pool_text(pool, buffer_text(&line));
}

static void end_failure(struct reader *reader, const char *rule)
{
    struct pool *pool = reader->results->pool;
    const char *text = buffer_text(&reader->trace);
    const char *message = reader->failure_message;
    const char *said = abridge(pool, *message ? message : text);
    const char *name = reader->test.name ? reader->test.name
                       : *reader->suite  ? reader->suite
                                         : "a suite";
    struct result result = {
        .verdict = HOLDGATE_FAIL,
        .rule = rule,
        .message = pool_format(pool, "%.1000s%s%s", name, *said ? ": " : " failed", said),
        .path = reader->test.path,
        .line = reader->test.line,
        .trace = pool_format(pool, "%s\n%.*s", text, LONGEST_TRACE, message),
    };
    LIST_ADD(pool, reader->results, result);
    reader->is_in_failure = false;
}

static void start_element(void *data, const char *name, const char **attributes)
{
    struct reader *reader = data;
    struct pool *pool = reader->results->pool;
    bool is_suite = text_is_one_of(name, "testsuites testsuite");
    reader->is_junit |= reader->depth++ == 0 && is_suite;
    if (!reader->is_junit) {
        return;
    }
    if (is_suite) {
        reader->suite = pool_text(pool, attribute(attributes, "name", ""));
        reader->claims_failures |=
            number_in(attributes, "failures") > 0 || number_in(attributes, "errors") > 0;
    } else if (text_equal(name, "testcase")) {
        start_test(reader, attributes);
    } else if (text_equal(name, "skipped") && reader->test.name) {
        reader->test.is_skipped = true;
        reader->test.is_todo = text_equal(attribute(attributes, "type", NULL), "todo");
    } else if (text_is_one_of(name, "failure error")) {
        reader->is_in_failure = reader->lists_failures = true;
        reader->failure_message = pool_text(pool, attribute(attributes, "message", ""));
        buffer_truncate(&reader->trace, 0);
    }
}

static void end_element(void *data, const char *name)
{
    struct reader *reader = data;
    reader->depth--;
    if (text_equal(name, "testcase")) {
        end_test(reader);
    } else if (text_equal(name, "testsuite")) {
        reader->suite = "";
    } else if (reader->is_in_failure && text_is_one_of(name, "failure error")) {
        end_failure(reader, text_equal(name, "error") ? "test_error" : "test_failed");
    }
}

static void add_text(void *data, const char *text, int size)
{
    struct reader *reader = data;
    if (reader->is_in_failure) {
        buffer_add(&reader->trace, text, MIN((size_t)size, LONGEST_TRACE - reader->trace.size));
    }
}

/* Runners copy a test's output as it is, with colour codes that XML does not allow. */
static bool parse_without_controls(XML_Parser parser, const char *text, int size)
{
    char *copy = must_have(XML_GetBuffer(parser, size + 1));
    for (int i = 0; i < size; i++) {
        bool is_control = text[i] > 0 && text[i] < ' ' && !strchr("\t\r\n", text[i]);
        copy[i] = (char)(is_control ? ' ' : text[i]);
    }
    return XML_ParseBuffer(parser, size, true) == XML_STATUS_OK;
}

const char *junit_read(struct results *results, const char *text, size_t size)
{
    struct reader reader = {results};
    const char *problem = NULL;
    XML_Parser parser = must_have(XML_ParserCreate(NULL));
    XML_SetUserData(parser, &reader);
    XML_SetElementHandler(parser, start_element, end_element);
    XML_SetCharacterDataHandler(parser, add_text);
    if (!parse_without_controls(parser, text, (int)MIN(size, INT_MAX / 2))) {
        problem = pool_format(results->pool, "it is not XML: %s, in line %lu",
                              XML_ErrorString(XML_GetErrorCode(parser)),
                              XML_GetCurrentLineNumber(parser));
    } else if (!reader.is_junit) {
        problem = "it is not JUnit XML, whose root is testsuites or testsuite";
    } else if (reader.claims_failures && !reader.lists_failures) {
        problem = "a suite counts failures, and none is listed";
    }
    XML_ParserFree(parser);
    buffer_free(&reader.trace);
    return problem;
}
