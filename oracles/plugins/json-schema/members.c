/* The keywords that apply schemas to an array's items or an object's properties. */
#include "evaluate.h"
#include "number.h"
#include "pattern.h"

/* The item must match the schema if that applies to it, which may itself be in doubt. */
static enum truth require_item(struct frame *frame, const struct schema *schema, size_t index,
                               enum truth applies)
{
    const struct json *item = &frame->value->items[index];
    frame_cover(frame, index, applies);
    if (applies == MAYBE) {
        return truth_or(MAYBE, frame_try(frame, schema, item));
    }
    return applies == YES ? frame_require(frame, schema, item) : YES;
}

static enum truth require_items_from(struct frame *frame, const struct schema *schema, size_t first)
{
    enum truth truth = YES;
    for (size_t i = first; i < frame->value->size && frame_goes_on(frame, truth); i++) {
        truth = truth_and(truth, require_item(frame, schema, i, YES));
    }
    return truth;
}

enum truth apply_prefix_items(struct frame *frame, const struct rule *rule)
{
    enum truth truth = YES;
    for (size_t i = 0;
         i < rule->value->size && i < frame->value->size && frame_goes_on(frame, truth); i++) {
        truth = truth_and(truth, require_item(frame, rule->subschemas[i], i, YES));
    }
    return truth;
}

enum truth apply_items(struct frame *frame, const struct rule *rule)
{
    if (rule->value->kind == JSON_ARRAY) {
        return apply_prefix_items(frame, rule);
    }
    const struct rule *prefix = schema_rule(rule->owner, "prefixItems");
    return require_items_from(frame, rule->subschemas[0], prefix ? prefix->value->size : 0);
}

enum truth apply_additional_items(struct frame *frame, const struct rule *rule)
{
    const struct rule *items = schema_rule(rule->owner, "items");
    bool follows_list = items && items->value->kind == JSON_ARRAY;
    return follows_list ? require_items_from(frame, rule->subschemas[0], items->value->size) : YES;
}

static size_t bound(const struct schema *schema, const char *keyword, size_t fallback)
{
    const struct rule *rule = schema_rule(schema, keyword);
    return rule ? number_to_size(rule->value->text) : fallback;
}

enum truth apply_contains(struct frame *frame, const struct rule *rule)
{
    size_t least = bound(rule->owner, "minContains", 1);
    size_t most = bound(rule->owner, "maxContains", SIZE_MAX);
    size_t certain = 0;
    size_t possible = 0;
    for (size_t i = 0; i < frame->value->size; i++) {
        enum truth truth = frame_try(frame, rule->subschemas[0], &frame->value->items[i]);
        frame_cover(frame, i, truth);
        certain += truth == YES;
        possible += truth != NO;
    }
    if (possible < least) {
        return FRAME_FAIL(frame, "at least %zu of the items must match %s, not %zu", least,
                          json_excerpt(rule->value).text, possible);
    }
    if (certain > most) {
        return FRAME_FAIL(frame, "at most %zu of the items may match %s, not %zu", most,
                          json_excerpt(rule->value).text, certain);
    }
    return certain >= least && possible <= most ? YES : MAYBE;
}

enum truth apply_properties(struct frame *frame, const struct rule *rule)
{
    enum truth truth = YES;
    for (size_t i = 0; i < frame->value->size && frame_goes_on(frame, truth); i++) {
        const struct json *member = &frame->value->items[i];
        const struct json *entry = json_find(rule->value, member->key, member->key_size);
        if (entry) {
            const struct schema *schema = rule->subschemas[entry - rule->value->items];
            truth = truth_and(truth, require_item(frame, schema, i, YES));
        }
    }
    return truth;
}

static enum truth key_matches(struct frame *frame, const struct rule *rule, size_t pattern,
                              const struct json *member)
{
    enum truth truth = pattern_search(rule->patterns[pattern], member->key, member->key_size);
    if (truth == MAYBE) {
        frame_doubt(frame, "the pattern %s cannot be applied: %s",
                    json_key_excerpt(&rule->value->items[pattern]).text,
                    pattern_problem(rule->patterns[pattern]));
    }
    return truth;
}

enum truth apply_pattern_properties(struct frame *frame, const struct rule *rule)
{
    enum truth truth = YES;
    for (size_t i = 0; i < frame->value->size && frame_goes_on(frame, truth); i++) {
        for (size_t pattern = 0; pattern < rule->value->size; pattern++) {
            enum truth applies = key_matches(frame, rule, pattern, &frame->value->items[i]);
            truth = truth_and(truth, require_item(frame, rule->subschemas[pattern], i, applies));
        }
    }
    return truth;
}

enum truth apply_additional_properties(struct frame *frame, const struct rule *rule)
{
    const struct rule *named = schema_rule(rule->owner, "properties");
    const struct rule *matched = schema_rule(rule->owner, "patternProperties");
    size_t patterns = matched ? matched->value->size : 0;
    enum truth truth = YES;
    for (size_t i = 0; i < frame->value->size && frame_goes_on(frame, truth); i++) {
        const struct json *member = &frame->value->items[i];
        enum truth taken =
            truth_of(named && json_find(named->value, member->key, member->key_size));
        for (size_t pattern = 0; taken != YES && pattern < patterns; pattern++) {
            taken = truth_or(taken, key_matches(frame, matched, pattern, member));
        }
        truth = truth_and(truth, require_item(frame, rule->subschemas[0], i, truth_not(taken)));
    }
    return truth;
}

enum truth apply_property_names(struct frame *frame, const struct rule *rule)
{
    enum truth truth = YES;
    for (size_t i = 0; i < frame->value->size && frame_goes_on(frame, truth); i++) {
        struct json name = json_key(&frame->value->items[i]);
        enum truth fits = frame_try(frame, rule->subschemas[0], &name);
        if (fits == NO) {
            fits = FRAME_FAIL(frame, "the property name %s does not match %s",
                              json_excerpt(&name).text, json_excerpt(rule->value).text);
        }
        truth = truth_and(truth, fits);
    }
    return truth;
}

enum truth apply_unevaluated(struct frame *frame, const struct rule *rule)
{
    enum truth truth = YES;
    for (size_t i = 0; i < frame->value->size && frame_goes_on(frame, truth); i++) {
        enum truth applies = truth_not(frame->coverage[i]);
        truth = truth_and(truth, require_item(frame, rule->subschemas[0], i, applies));
        frame_cover(frame, i, YES);
    }
    return truth;
}
