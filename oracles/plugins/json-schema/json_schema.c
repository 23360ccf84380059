/* The json-schema oracle: a JSON file, or each line of a JSON Lines file, matches a schema. */
#include "evaluate.h"
#include "parse.h"
#include "source.h"

#include "support/config.h"

#include <errno.h>
#include <strings.h>

static const holdgate_option options[] = {
    {"schema", HOLDGATE_OPTION_REQUIRED | HOLDGATE_OPTION_FILE,
     "the schema: a file beside the policy, or written in place"},
    {"refs", HOLDGATE_OPTION_FILE, "files or folders of schemas that references may lead to"},
    {"base_uri", 0, "a map from URL prefixes to the folders, among `refs`, that stand for them"},
    {"draft", 0, "07 or 2020-12 (the default), for a schema that has no $schema"},
    {"formats", 0, "true to assert `format`, which otherwise is only a note"},
    {"lines", 0, "whether each line is a document; by default true for .jsonl and .ndjson"},
    {0},
};

static bool is_json_lines(const holdgate_call *call, const holdgate_file *file)
{
    const char *suffix = strrchr(file->name, '.');
    bool is_lines =
        suffix && (strcasecmp(suffix, ".jsonl") == 0 || strcasecmp(suffix, ".ndjson") == 0);
    return config_flag(call, call->config, "lines", &is_lines) && is_lines;
}

static enum truth judge_piece(struct evaluation *evaluation, const struct schema *schema,
                              struct source *source)
{
    if (source->problem) {
        evaluation_report(evaluation, HOLDGATE_UNKNOWN, "undecided", 1, source->problem);
        return MAYBE;
    }
    AUTO_ARENA arena = {0};
    struct parse_problem problem;
    const struct json *document =
        parse_json(&arena, buffer_text(&source->piece), source->piece.size, &problem);
    if (document) {
        return evaluate_document(evaluation, schema, document);
    }
    if (problem.is_malformed) {
        evaluation_report(evaluation, HOLDGATE_FAIL, "syntax", problem.line, problem.message);
        return NO;
    }
    evaluation_report(evaluation, HOLDGATE_UNKNOWN, "undecided", problem.line, problem.message);
    return MAYBE;
}

static bool is_blank(struct source *source)
{
    return !source->problem && strspn(buffer_text(&source->piece), " \t\r") == source->piece.size;
}

/* As the first line of an indented document does. */
static bool only_opens(struct source *source)
{
    const char *text = buffer_text(&source->piece);
    size_t length = strspn(text, "[{");
    return length > 0 && length + strspn(text + length, " \t\r") == source->piece.size;
}

/* `tally` counts the documents by their answer. */
static void judge_file(const holdgate_call *call, const holdgate_file *file,
                       const struct schema *schema, size_t tally[YES + 1])
{
    AUTO_SOURCE source = {0};
    struct evaluation evaluation = {call, file};
    if (!source_open(&source, call, file)) {
        holdgate_unknown(call, file, 0, "it cannot be read: %s", strerror(errno));
        return;
    }
    if (!is_json_lines(call, file)) {
        source_read_all(&source);
        tally[judge_piece(&evaluation, schema, &source)]++;
        return;
    }
    bool is_empty = true;
    for (; source_read_line(&source); evaluation.lines_before++) {
        if (is_empty && only_opens(&source)) {
            evaluation_report(&evaluation, HOLDGATE_FAIL, "syntax", 1,
                              "not JSON Lines: this document goes on over several lines; "
                              "write one to a line, or set `lines: false`");
            tally[NO]++;
            return;
        }
        if (!is_blank(&source)) {
            tally[judge_piece(&evaluation, schema, &source)]++;
            is_empty = false;
        }
    }
    if (is_empty) {
        holdgate_report(call, HOLDGATE_NOTE, "empty", file, 0, "it holds no records");
    }
}

static void add_count(const holdgate_call *call, const char *key, size_t count)
{
    char text[32];
    snprintf(text, sizeof(text), "%zu", count);
    call->add_evidence(call, key, text);
}

static holdgate_verdict check(const holdgate_call *call)
{
    AUTO_LIBRARY library = {0};
    if (!library_load(&library, call, HOLDGATE_UNKNOWN)) {
        return HOLDGATE_UNKNOWN;
    }
    size_t tally[YES + 1] = {0};
    for (size_t i = 0; i < call->subjects->count; i++) {
        judge_file(call, call->subjects->items[i], library.root, tally);
    }
    const struct resource *top = library.root->resource;
    call->add_evidence(call, "schema", top->document->file ? top->document->file->name : "inline");
    call->add_evidence(call, "draft", dialect_name(top->dialect));
    call->add_evidence(call, "formats",
                       top->dialect.features & FORMAT_ASSERTION ? "asserted" : "not asserted");
    add_count(call, "documents", tally[NO] + tally[MAYBE] + tally[YES]);
    add_count(call, "invalid", tally[NO]);
    return tally[NO] ? HOLDGATE_FAIL : tally[MAYBE] ? HOLDGATE_UNKNOWN : HOLDGATE_PASS;
}

static bool is_draft(const holdgate_value *value)
{
    return value->text && dialect_named(value->text).features;
}

static bool holds_only_texts(const holdgate_value *value)
{
    for (size_t i = 0; i < value->count; i++) {
        if (!value->items[i]->text) {
            return false;
        }
    }
    return true;
}

static bool is_names(const holdgate_value *value)
{
    return value->kind != HOLDGATE_MAP && holds_only_texts(value);
}

static bool is_folder_map(const holdgate_value *value)
{
    return value->kind == HOLDGATE_MAP && holds_only_texts(value);
}

static holdgate_verdict validate(const holdgate_call *call)
{
    static const struct {
        const char *option;
        bool (*fits)(const holdgate_value *value);
        const char *wanted;
    } forms[] = {
        {"refs", is_names, "a list of files or folders"},
        {"base_uri", is_folder_map, "a map from URL prefixes to folders"},
        {"draft", is_draft, "07 or 2020-12"},
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        const holdgate_value *value = holdgate_get(call->config, forms[i].option);
        if (value && !forms[i].fits(value)) {
            return holdgate_fail(call, NULL, 0, "`%s` must be %s, not %s", forms[i].option,
                                 forms[i].wanted, value->json);
        }
    }
    AUTO_LIBRARY library = {0};
    bool is_valid = config_flag(call, call->config, "lines", &(bool){false}) &&
                    library_load(&library, call, HOLDGATE_FAIL);
    return is_valid ? HOLDGATE_PASS : HOLDGATE_FAIL;
}

HOLDGATE_ORACLE = {
    HOLDGATE_ORACLE_HEAD,
    "json-schema",
    HOLDGATE_VERSION,
    "The JSON or JSON Lines file matches a schema",
    check,
    options,
    validate,
};
