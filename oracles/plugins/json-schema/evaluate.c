#include "evaluate.h"

#include <stdlib.h>

enum {
    MOST_FINDINGS = 50, /* of each verdict */
    MOST_FRAMES = 5000,
    LONGEST_POINTER = 1000
};

void evaluation_report(struct evaluation *evaluation, holdgate_verdict verdict, const char *rule,
                       uint32_t line, const char *message)
{
    const holdgate_call *call = evaluation->call;
    size_t *count = verdict == HOLDGATE_FAIL ? &evaluation->failures : &evaluation->doubts;
    if (++*count <= MOST_FINDINGS) {
        call->add_finding(call, verdict, rule, evaluation->file, evaluation->lines_before + line,
                          message);
    } else if (*count == MOST_FINDINGS + 1) {
        holdgate_report(call, HOLDGATE_NOTE, "more", evaluation->file, 0,
                        "only the first %d problems are listed", MOST_FINDINGS);
    }
}

static void write_pointer(struct buffer *out, const struct frame *frame)
{
    if (frame->parent) {
        write_pointer(out, frame->parent);
        if (frame->value != frame->parent->value) {
            json_add_step(out, frame->parent->value, frame->value);
        }
    }
}

/* `out` is empty. */
PRINTF_LIKE(3, 0)
static void describe(struct buffer *out, const struct frame *frame, const char *format,
                     va_list args)
{
    write_pointer(out, frame);
    if (out->size > LONGEST_POINTER) {
        buffer_truncate(out, LONGEST_POINTER);
        buffer_format(out, "...");
    }
    buffer_format(out, "%s", out->size > 0 ? ": " : "");
    AUTO_POOL pool = {0};
    buffer_add_text(out, pool_vformat(&pool, format, args));
}

enum truth frame_complain(struct frame *frame, const char *format, ...)
{
    AUTO_BUFFER message = {0};
    va_list args;
    va_start(args, format);
    describe(&message, frame, format, args);
    va_end(args);
    if (frame->is_binding) {
        evaluation_report(frame->evaluation, HOLDGATE_FAIL, "invalid", frame->value->line,
                          buffer_text(&message));
    } else if (frame->reason->size == 0) {
        buffer_add(frame->reason, message.bytes, message.size);
    }
    return NO;
}

enum truth frame_doubt(struct frame *frame, const char *format, ...)
{
    struct evaluation *evaluation = frame->evaluation;
    if (evaluation->doubt.size == 0) {
        va_list args;
        va_start(args, format);
        describe(&evaluation->doubt, frame, format, args);
        va_end(args);
        evaluation->doubt_line = frame->value->line;
    }
    return MAYBE;
}

bool frame_goes_on(const struct frame *frame, enum truth so_far)
{
    return so_far != NO || (frame->is_binding && frame->evaluation->failures <= MOST_FINDINGS);
}

void frame_cover(struct frame *frame, size_t index, enum truth truth)
{
    if (frame->coverage) {
        frame->coverage[index] = (uint8_t)truth_or(frame->coverage[index], truth);
    }
}

static bool is_looping(const struct frame *frame)
{
    for (const struct frame *up = frame->parent; up && up->value == frame->value; up = up->parent) {
        if (up->schema == frame->schema) {
            return true;
        }
    }
    return false;
}

static enum truth apply_rules(struct frame *frame)
{
    enum truth truth = YES;
    for (const struct rule *rule = frame->schema->rules; rule && frame_goes_on(frame, truth);
         rule = rule->next) {
        const struct keyword *keyword = rule->keyword;
        if (keyword->apply && (keyword->kinds & (1U << frame->value->kind))) {
            truth = truth_and(truth, keyword->apply(frame, rule));
        }
    }
    return truth;
}

static enum truth apply_schema(struct frame *frame)
{
    const struct schema *schema = frame->schema;
    if (schema->json->kind == JSON_BOOLEAN && !json_is_true(schema->json)) {
        return FRAME_FAIL(frame, "the schema allows no %s here",
                          frame->value->key ? "such property" : "value");
    }
    if (schema->resource->dialect.doubt) {
        return frame_doubt(frame, "%s", schema->resource->dialect.doubt);
    }
    if (is_looping(frame)) {
        return frame_doubt(frame, "the schema's references form a loop");
    }
    if (frame->depth > MOST_FRAMES) {
        return frame_doubt(frame, "the evaluation goes over %d schemas deep", MOST_FRAMES);
    }
    return apply_rules(frame);
}

/* Leaves frame->coverage for the caller to free. */
static enum truth run(struct frame *frame, bool wants_coverage)
{
    size_t count = json_count(frame->value);
    if (count > 0 && (wants_coverage || frame->schema->needs_coverage)) {
        frame->coverage = memset(memory_take(count), NO, count);
    }
    size_t doubt_before = frame->evaluation->doubt.size;
    enum truth truth = apply_schema(frame);
    /* A doubt that made no difference must not be given as the reason for another. */
    if (truth == NO || (truth == YES && !wants_coverage)) {
        buffer_truncate(&frame->evaluation->doubt, doubt_before);
    }
    return truth;
}

static struct frame beneath(const struct frame *frame, const struct schema *schema,
                            const struct json *value)
{
    return (struct frame){frame->evaluation, frame, schema, value, frame->depth + 1};
}

/*
 * A schema that fails covers nothing. If it was required, though, the outer one fails with it,
 * and keeping its coverage only spares the reader false complaints about unevaluated properties.
 */
static enum truth run_and_cover(struct frame *frame, struct frame *inner, bool is_required)
{
    bool shares_coverage = frame->coverage && inner->value == frame->value;
    enum truth truth = run(inner, shares_coverage);
    for (size_t i = 0; shares_coverage && i < json_count(frame->value); i++) {
        if (truth == MAYBE) {
            frame_cover(frame, i, MAYBE);
        } else if (truth == YES || is_required) {
            frame_cover(frame, i, inner->coverage[i]);
        }
    }
    free(inner->coverage);
    return truth;
}

enum truth frame_require(struct frame *frame, const struct schema *schema, const struct json *value)
{
    struct frame inner = beneath(frame, schema, value);
    inner.is_binding = frame->is_binding;
    inner.reason = frame->reason;
    return run_and_cover(frame, &inner, true);
}

enum truth frame_try(struct frame *frame, const struct schema *schema, const struct json *value)
{
    struct frame inner = beneath(frame, schema, value);
    return run_and_cover(frame, &inner, false);
}

enum truth frame_probe(struct frame *frame, const struct schema *schema, struct buffer *reason)
{
    struct frame inner = beneath(frame, schema, frame->value);
    inner.reason = reason;
    enum truth truth = run(&inner, false);
    free(inner.coverage);
    return truth;
}

enum truth evaluate_document(struct evaluation *evaluation, const struct schema *schema,
                             const struct json *document)
{
    struct frame frame = {evaluation, NULL, schema, document, .is_binding = true};
    enum truth truth = run(&frame, false);
    if (truth == MAYBE) {
        evaluation_report(evaluation, HOLDGATE_UNKNOWN, "undecided", evaluation->doubt_line,
                          buffer_text(&evaluation->doubt));
    }
    free(frame.coverage);
    buffer_free(&evaluation->doubt);
    return truth;
}
