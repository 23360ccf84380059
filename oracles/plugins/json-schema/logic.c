/* The keywords that apply further schemas to the same value. */
#include "evaluate.h"

enum {
    MOST_REASONS = 4
};

/* The outermost resource that offers the anchor wins. */
static const struct schema *target_of(const struct frame *frame, const struct rule *rule)
{
    const struct schema *target = rule->target;
    for (; rule->dynamic_anchor && frame; frame = frame->parent) {
        const struct name *anchor =
            link_find_name(frame->schema->resource->anchors, rule->dynamic_anchor);
        target = anchor && anchor->is_dynamic ? anchor->schema : target;
    }
    return target;
}

/* For a schema that may or may not apply, and so may have evaluated anything. */
static void cover_in_doubt(struct frame *frame)
{
    for (size_t i = 0; i < json_count(frame->value); i++) {
        frame_cover(frame, i, MAYBE);
    }
}

enum truth apply_reference(struct frame *frame, const struct rule *rule)
{
    if (rule->target) {
        return frame_require(frame, target_of(frame, rule), frame->value);
    }
    cover_in_doubt(frame);
    return frame_doubt(frame,
                       "the reference %s leads to no single schema; nothing is fetched, so "
                       "list other files under `refs`",
                       json_excerpt(rule->value).text);
}

enum truth apply_all_of(struct frame *frame, const struct rule *rule)
{
    enum truth truth = YES;
    for (size_t i = 0; i < rule->value->size && frame_goes_on(frame, truth); i++) {
        truth = truth_and(truth, frame_require(frame, rule->subschemas[i], frame->value));
    }
    return truth;
}

static enum truth none_matches(struct frame *frame, const struct rule *rule)
{
    AUTO_BUFFER reasons = {0};
    for (size_t i = 0; frame->is_binding && i < rule->value->size && i < MOST_REASONS; i++) {
        AUTO_BUFFER reason = {0};
        frame_probe(frame, rule->subschemas[i], &reason);
        buffer_format(&reasons, "%s (%zu) %s", i == 0 ? ":" : ";", i + 1, buffer_text(&reason));
    }
    return FRAME_FAIL(frame, "it matches none of the %u alternatives of %s%s", rule->value->size,
                      rule->keyword->name, buffer_text(&reasons));
}

enum truth apply_any_of(struct frame *frame, const struct rule *rule)
{
    enum truth truth = NO;
    for (size_t i = 0; i < rule->value->size && (truth != YES || frame->coverage); i++) {
        truth = truth_or(truth, frame_try(frame, rule->subschemas[i], frame->value));
    }
    return truth == NO ? none_matches(frame, rule) : truth;
}

enum truth apply_one_of(struct frame *frame, const struct rule *rule)
{
    size_t matched = 0; /* counting from 1 */
    bool is_in_doubt = false;
    for (size_t i = 0; i < rule->value->size; i++) {
        enum truth truth = frame_try(frame, rule->subschemas[i], frame->value);
        if (truth == YES && matched) {
            return FRAME_FAIL(frame, "it matches alternatives %zu and %zu of oneOf, not just one",
                              matched, i + 1);
        }
        matched = truth == YES ? i + 1 : matched;
        is_in_doubt |= truth == MAYBE;
    }
    if (is_in_doubt) {
        return MAYBE;
    }
    return matched ? YES : none_matches(frame, rule);
}

enum truth apply_not(struct frame *frame, const struct rule *rule)
{
    enum truth truth = frame_probe(frame, rule->subschemas[0], NULL);
    if (truth == YES) {
        return FRAME_FAIL(frame, "%s must not match %s", json_excerpt(frame->value).text,
                          json_excerpt(rule->value).text);
    }
    return truth_not(truth);
}

/* With the condition in doubt, there is an answer only if both branches give it. */
static enum truth apply_either(struct frame *frame, const struct rule *then,
                               const struct rule *otherwise)
{
    enum truth first = then ? frame_probe(frame, then->subschemas[0], NULL) : YES;
    enum truth second = otherwise ? frame_probe(frame, otherwise->subschemas[0], NULL) : YES;
    if (first == NO && second == NO) {
        return FRAME_FAIL(frame, "it matches neither `then` nor `else`");
    }
    return first == second ? first : MAYBE;
}

enum truth apply_if(struct frame *frame, const struct rule *rule)
{
    const struct rule *then = schema_rule(rule->owner, "then");
    const struct rule *otherwise = schema_rule(rule->owner, "else");
    enum truth condition = frame_try(frame, rule->subschemas[0], frame->value);
    if (condition == MAYBE) {
        return apply_either(frame, then, otherwise);
    }
    const struct rule *branch = condition == YES ? then : otherwise;
    return branch ? frame_require(frame, branch->subschemas[0], frame->value) : YES;
}

static enum truth require_companions(struct frame *frame, const struct json *names)
{
    enum truth truth = YES;
    for (const struct json *name = names->items; name < names->items + names->size; name++) {
        if (!json_find(frame->value, name->text, name->size)) {
            truth = FRAME_FAIL(frame, "the property %s is missing, and %s requires it",
                               json_excerpt(name).text, json_key_excerpt(names).text);
        }
    }
    return truth;
}

enum truth apply_dependencies(struct frame *frame, const struct rule *rule)
{
    enum truth truth = YES;
    for (size_t i = 0; i < rule->value->size && frame_goes_on(frame, truth); i++) {
        const struct json *entry = &rule->value->items[i];
        if (json_find(frame->value, entry->key, entry->key_size)) {
            truth = truth_and(truth, entry->kind == JSON_ARRAY
                                         ? require_companions(frame, entry)
                                         : frame_require(frame, rule->subschemas[i], frame->value));
        }
    }
    return truth;
}
