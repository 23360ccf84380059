/* The keywords that look at one value, and hold no schemas. */
#include "evaluate.h"
#include "format.h"
#include "number.h"
#include "pattern.h"

#include "support/lookalike.h"

#include <stdlib.h>

/* The commonest complaint: the value, then some words, then the keyword's own value. */
static enum truth insist(struct frame *frame, const struct rule *rule, bool holds,
                         const char *otherwise)
{
    return holds ? YES
                 : FRAME_FAIL(frame, "%s %s %s", json_excerpt(frame->value).text, otherwise,
                              json_excerpt(rule->value).text);
}

/* The same, for a value that has to equal another, and may look as if it did. */
static enum truth insist_equal(struct frame *frame, const struct rule *rule, bool holds,
                               const char *otherwise)
{
    if (holds) {
        return YES;
    }
    struct excerpt found = json_excerpt(frame->value);
    struct excerpt wanted = json_excerpt(rule->value);
    return FRAME_FAIL(frame, "%s %s %s%s", found.text, otherwise, wanted.text,
                      lookalike_hint(found.text, wanted.text));
}

static bool has_type(const struct json *value, const struct json *type)
{
    return strcmp(type->text, type_names[value->kind]) == 0 ||
           (value->kind == JSON_NUMBER && strcmp(type->text, "integer") == 0 &&
            number_is_integer(value->text));
}

enum truth check_type(struct frame *frame, const struct rule *rule)
{
    bool holds = rule->value->kind == JSON_STRING && has_type(frame->value, rule->value);
    for (size_t i = 0; !holds && i < json_count(rule->value); i++) {
        holds = has_type(frame->value, &rule->value->items[i]);
    }
    return insist(frame, rule, holds, "is not of type");
}

enum truth check_const(struct frame *frame, const struct rule *rule)
{
    return insist_equal(frame, rule, json_compare(frame->value, rule->value) == 0,
                        "is not the expected");
}

enum truth check_enum(struct frame *frame, const struct rule *rule)
{
    bool holds = false;
    for (size_t i = 0; !holds && i < rule->value->size; i++) {
        holds = json_compare(frame->value, &rule->value->items[i]) == 0;
    }
    return insist_equal(frame, rule, holds, "is not one of");
}

enum truth check_minimum(struct frame *frame, const struct rule *rule)
{
    return insist(frame, rule, json_compare(frame->value, rule->value) >= 0,
                  "is below the minimum");
}

enum truth check_maximum(struct frame *frame, const struct rule *rule)
{
    return insist(frame, rule, json_compare(frame->value, rule->value) <= 0,
                  "is above the maximum");
}

enum truth check_exclusive_minimum(struct frame *frame, const struct rule *rule)
{
    return insist(frame, rule, json_compare(frame->value, rule->value) > 0, "is not above");
}

enum truth check_exclusive_maximum(struct frame *frame, const struct rule *rule)
{
    return insist(frame, rule, json_compare(frame->value, rule->value) < 0, "is not below");
}

enum truth check_multiple(struct frame *frame, const struct rule *rule)
{
    return insist(frame, rule, number_is_multiple(frame->value->text, rule->value->text),
                  "is not a multiple of");
}

/* In characters, items or properties. */
static size_t size_of(const struct json *value)
{
    size_t size = value->size;
    for (size_t i = 0; value->kind == JSON_STRING && i < value->size; i++) {
        size -= is_continuation_byte(value->text[i]);
    }
    return size;
}

static enum truth wrong_size(struct frame *frame, const struct rule *rule, const char *how)
{
    static const char *const measures[] = {[JSON_STRING] = "length",
                                           [JSON_ARRAY] = "number of items",
                                           [JSON_OBJECT] = "number of properties"};
    return FRAME_FAIL(frame, "the %s is %zu, %s %s", measures[frame->value->kind],
                      size_of(frame->value), how, json_excerpt(rule->value).text);
}

enum truth check_least_size(struct frame *frame, const struct rule *rule)
{
    bool holds = size_of(frame->value) >= number_to_size(rule->value->text);
    return holds ? YES : wrong_size(frame, rule, "below the minimum");
}

enum truth check_most_size(struct frame *frame, const struct rule *rule)
{
    bool holds = size_of(frame->value) <= number_to_size(rule->value->text);
    return holds ? YES : wrong_size(frame, rule, "above the maximum");
}

enum truth check_pattern(struct frame *frame, const struct rule *rule)
{
    enum truth truth = pattern_search(rule->patterns[0], frame->value->text, frame->value->size);
    if (truth == MAYBE) {
        return frame_doubt(frame, "the pattern %s cannot be applied: %s",
                           json_excerpt(rule->value).text, pattern_problem(rule->patterns[0]));
    }
    return insist(frame, rule, truth == YES, "does not match the pattern");
}

enum truth check_format(struct frame *frame, const struct rule *rule)
{
    enum truth truth = rule->format ? format_accepts(rule->format, frame->value) : MAYBE;
    if (truth == MAYBE) {
        return frame_doubt(frame, "the format %s cannot be checked",
                           json_excerpt(rule->value).text);
    }
    return insist(frame, rule, truth == YES, "does not have the format");
}

static int compare_items(const void *left, const void *right)
{
    const struct json *a = *(const struct json *const *)left;
    const struct json *b = *(const struct json *const *)right;
    int order = json_compare(a, b);
    return order ? order : (a > b) - (a < b);
}

enum truth check_unique(struct frame *frame, const struct rule *rule)
{
    const struct json *array = frame->value;
    if (!json_is_true(rule->value)) {
        return YES;
    }
    const struct json **sorted = memory_take(array->size * sizeof(*sorted));
    for (size_t i = 0; i < array->size; i++) {
        sorted[i] = &array->items[i];
    }
    qsort(sorted, array->size, sizeof(*sorted), compare_items);
    enum truth truth = YES;
    for (size_t i = 1; i < array->size && frame_goes_on(frame, truth); i++) {
        if (json_compare(sorted[i - 1], sorted[i]) == 0) {
            truth = FRAME_FAIL(frame, "items %td and %td are both %s, and must differ",
                               sorted[i - 1] - array->items, sorted[i] - array->items,
                               json_excerpt(sorted[i]).text);
        }
    }
    free(sorted);
    return truth;
}

enum truth check_required(struct frame *frame, const struct rule *rule)
{
    enum truth truth = YES;
    for (size_t i = 0; i < rule->value->size && frame_goes_on(frame, truth); i++) {
        const struct json *name = &rule->value->items[i];
        if (!json_find(frame->value, name->text, name->size)) {
            truth =
                FRAME_FAIL(frame, "the required property %s is missing", json_excerpt(name).text);
        }
    }
    return truth;
}
