/* Applying a schema to a value. */
#pragma once

#include "schema.h"

/* The judging of one file. */
struct evaluation {
    const holdgate_call *call;
    const holdgate_file *file;
    uint64_t lines_before; /* in the file, before the document at hand */
    size_t failures;       /* findings made so far */
    size_t doubts;
    struct buffer doubt; /* why the answer so far is MAYBE; empty if it is not */
    uint32_t doubt_line;
};

/* Adds findings that explain any answer but YES. */
enum truth evaluate_document(struct evaluation *evaluation, const struct schema *schema,
                             const struct json *document);
/* Adds a FAIL or UNKNOWN finding, unless there are enough of them. `line` is the document's. */
void evaluation_report(struct evaluation *evaluation, holdgate_verdict verdict, const char *rule,
                       uint32_t line, const char *message);

/* The rest is for the keywords. */

/* One schema being applied to one value. The chain of parents is the dynamic scope. */
struct frame {
    struct evaluation *evaluation;
    const struct frame *parent;
    const struct schema *schema;
    const struct json *value;
    int depth;
    bool is_binding;       /* a NO here is a NO for the document, and so deserves a finding */
    struct buffer *reason; /* otherwise, if not NULL, where to put the first complaint */
    uint8_t *coverage;     /* for each item, the truth of its being evaluated; NULL if none asks */
};

/* The value, which is the frame's or one of its items, must match. */
enum truth frame_require(struct frame *frame, const struct schema *schema,
                         const struct json *value);
/* Asks whether it matches, without complaint. A match covers what the schema evaluated. */
enum truth frame_try(struct frame *frame, const struct schema *schema, const struct json *value);
/* Asks about the frame's value and covers nothing. `reason` may be NULL. */
enum truth frame_probe(struct frame *frame, const struct schema *schema, struct buffer *reason);

void frame_cover(struct frame *frame, size_t index, enum truth truth);
/* Whether there is a reason to look further, given the answer so far. */
bool frame_goes_on(const struct frame *frame, enum truth so_far);

/* Both say why, after the value's JSON Pointer. FRAME_FAIL is NO, and frame_doubt is MAYBE. */
#define FRAME_FAIL(frame, ...) \
    ((frame)->is_binding || (frame)->reason ? frame_complain(frame, __VA_ARGS__) : NO)
PRINTF_LIKE(2, 3) enum truth frame_complain(struct frame *frame, const char *format, ...);
PRINTF_LIKE(2, 3) enum truth frame_doubt(struct frame *frame, const char *format, ...);

/* assertions.c */
keyword_action check_type, check_const, check_enum, check_minimum, check_maximum,
    check_exclusive_minimum, check_exclusive_maximum, check_multiple, check_least_size,
    check_most_size, check_pattern, check_format, check_unique, check_required;

/* members.c */
keyword_action apply_prefix_items, apply_items, apply_additional_items, apply_contains,
    apply_properties, apply_pattern_properties, apply_additional_properties, apply_property_names,
    apply_unevaluated;

/* logic.c */
keyword_action apply_reference, apply_all_of, apply_any_of, apply_one_of, apply_not, apply_if,
    apply_dependencies;
