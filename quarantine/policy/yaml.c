/* libyaml's own loader accepts repeated keys and alias cycles, so the tree is built from events. */
#include "quarantine/policy/yaml.h"

#include "base/data/map.h"
#include "base/os/fd.h"
#include "base/os/standard_input.h"
#include "base/text/text.h"
#include "quarantine/policy/spelling.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>
#include <yaml.h>

enum {
    MAX_DEPTH = 64,
    MAX_VALUES = 200000,
    MAX_TEXT_BYTES = 4 * 1024 * 1024
};

/* What a document holds once its aliases are written out. */
struct weight {
    size_t values;
    size_t text_bytes;
};

struct anchor {
    struct value value;
    struct weight weight; /* each alias is charged for it again */
    int height;
};

struct builder {
    struct pool *pool;
    struct error *err;
    const char *text;
    yaml_parser_t parser;
    yaml_event_t event;
    struct map anchors;
    struct weight weight;
    int deepest;
    const char *repeatable_key;
};

static int64_t event_line(const struct builder *builder)
{
    return (int64_t)builder->event.start_mark.line + 1;
}

static bool complain(const struct builder *builder, const char *problem, const char *subject)
{
    return error_set(builder->err, ERROR_POLICY, "line %" PRId64 ": %s%s", event_line(builder),
                     problem, subject);
}

static size_t line_at(const struct builder *builder, size_t offset)
{
    size_t line = 1;
    for (size_t i = 0; i < offset; i++) {
        line += builder->text[i] == '\n';
    }
    return line;
}

/* libyaml compares each with all before it, inside one event. We take no custom tags anyway. */
static bool refuse_tag_directives(const struct builder *builder)
{
    const char *directive = spelling_find_tag_directive(builder->text);
    return !directive ||
           error_set(builder->err, ERROR_POLICY, "line %zu: remove %%TAG; custom tags are not read",
                     line_at(builder, (size_t)(directive - builder->text)));
}

static bool explain_bad_byte(const struct builder *builder)
{
    size_t line = line_at(builder, builder->parser.problem_offset);
    return error_set(builder->err, ERROR_POLICY, "line %zu: %s; save it as plain text in UTF-8",
                     line, builder->parser.problem);
}

static bool explain_bad_syntax(const struct builder *builder)
{
    const char *problem = builder->parser.problem ? builder->parser.problem : "not YAML";
    const char *context = builder->parser.context ? builder->parser.context : "";
    size_t line = builder->parser.problem_mark.line + 1;
    error_record(builder->err, ERROR_POLICY, "line %zu: %s%s%s", line, problem,
                 context[0] ? " " : "", context);
    if (strstr(context, "alias")) {
        return error_advise(builder->err, "put a glob that begins with * in quotes");
    }
    if (strstr(context, "quoted scalar") && (strstr(problem, "escape") || strstr(problem, "hex"))) {
        return error_advise(builder->err,
                            "between double quotes, write a backslash twice; in a path, use /");
    }
    const char *slip = spelling_slip_before(builder->text, &line);
    return slip && error_advise(builder->err, "line %zu has %s", line, slip);
}

static bool next_event(struct builder *builder)
{
    yaml_event_delete(&builder->event);
    if (yaml_parser_parse(&builder->parser, &builder->event)) {
        return true;
    }
    return builder->parser.error == YAML_READER_ERROR ? explain_bad_byte(builder)
                                                      : explain_bad_syntax(builder);
}

static bool charge(struct builder *builder, struct weight weight, int depth)
{
    builder->weight.values += weight.values;
    builder->weight.text_bytes += weight.text_bytes;
    builder->deepest = MAX(builder->deepest, depth);
    return (depth <= MAX_DEPTH ||
            complain(builder, "this is nested more than 64 levels deep", "")) &&
           (builder->weight.values <= MAX_VALUES ||
            complain(builder, "there are over 200,000 values", "")) &&
           (builder->weight.text_bytes <= MAX_TEXT_BYTES ||
            complain(builder, "its aliases expand to over 4 MiB of text", ""));
}

static bool is_plain(const struct builder *builder)
{
    return builder->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
           !builder->event.data.scalar.tag;
}

/* The text of a key or a value. */
static bool take_text(struct builder *builder, const char **out)
{
    size_t length = builder->event.data.scalar.length;
    *out = pool_text(builder->pool, (const char *)builder->event.data.scalar.value);
    const char *slip = is_plain(builder) ? spelling_slip_in_scalar(*out) : NULL;
    return (strlen(*out) == length || complain(builder, "a text may not hold a NUL", "")) &&
           (!slip || complain(builder, "this has ", slip)) &&
           charge(builder, (struct weight){.text_bytes = length}, 0);
}

static bool is_json_number(const char *text)
{
    static const char digits[] = "0123456789";
    text += *text == '-';
    size_t length = *text == '0' ? 1 : strspn(text, digits);
    if (length > 0 && text[length] == '.') {
        text += length + 1;
        length = strspn(text, digits);
    }
    if (length > 0 && (text[length] == 'e' || text[length] == 'E')) {
        text += length + 1;
        text += *text == '+' || *text == '-';
        length = strspn(text, digits);
    }
    return length > 0 && text[length] == '\0';
}

static bool build_scalar(struct builder *builder, struct value *out)
{
    const char *text = NULL;
    if (!take_text(builder, &text)) {
        return false;
    }
    *out = (struct value){VALUE_STRING, .text = text, .line = out->line};
    if (!is_plain(builder)) {
        return true;
    }
    if (text[0] == '\0' || text_is_one_of(text, "~ null")) {
        out->kind = VALUE_NULL;
        out->text = NULL;
    } else if (text_is_one_of(text, "true false")) {
        out->kind = VALUE_BOOLEAN;
        out->text = text_is_one_of(text, "true") ? "true" : "false";
    } else if (is_json_number(text)) {
        out->kind = VALUE_NUMBER;
    }
    return true;
}

static bool build(struct builder *builder, int depth, struct value *out);

static bool build_entry(struct builder *builder, int depth, struct map *seen, struct value *out)
{
    if (builder->event.type != YAML_SCALAR_EVENT) {
        return complain(builder,
                        "a key must be a plain text; put a glob that begins with { in quotes", "");
    }
    const char *key = NULL;
    int64_t line = event_line(builder);
    if (!take_text(builder, &key)) {
        return false;
    }
    if (map_get(seen, key) && !(depth == 1 && text_equal(key, builder->repeatable_key))) {
        return complain(builder, "this key is given twice: ", key);
    }
    map_put(builder->pool, seen, key, key);
    bool ok = next_event(builder) && build(builder, depth, out);
    out->key = key;
    out->line = line;
    return ok;
}

/* `<<: *defaults` brings in the keys of a map, or of a list of maps, that are not given yet. */
static bool merge(struct builder *builder, const struct value *sources, struct map *seen,
                  struct value *out)
{
    bool is_list = sources->kind == VALUE_LIST;
    for (size_t i = 0; i < (is_list ? sources->children.count : 1); i++) {
        const struct value *source = is_list ? &sources->children.items[i] : sources;
        if (source->kind != VALUE_MAP) {
            return error_set(builder->err, ERROR_POLICY,
                             "line %" PRId64 ": << takes a map, or a list of maps", sources->line);
        }
        LIST_EACH(child, &source->children) {
            if (!map_get(seen, child->key)) {
                map_put(builder->pool, seen, child->key, child->key);
                LIST_ADD(builder->pool, &out->children, *child);
            }
        }
    }
    return true;
}

static bool build_map(struct builder *builder, int depth, struct value *out)
{
    struct map seen = {0};
    struct value merged = {VALUE_LIST};
    while (next_event(builder)) {
        if (builder->event.type == YAML_MAPPING_END_EVENT) {
            return merge(builder, &merged, &seen, out);
        }
        struct value child;
        bool may_merge = builder->event.type == YAML_SCALAR_EVENT && is_plain(builder);
        if (!build_entry(builder, depth + 1, &seen, &child)) {
            return false;
        }
        if (may_merge && text_equal(child.key, "<<")) {
            merged = child;
        } else {
            LIST_ADD(builder->pool, &out->children, child);
        }
    }
    return false;
}

static bool build_list(struct builder *builder, int depth, struct value *out)
{
    while (next_event(builder)) {
        if (builder->event.type == YAML_SEQUENCE_END_EVENT) {
            return true;
        }
        struct value child;
        if (!build(builder, depth + 1, &child)) {
            return false;
        }
        LIST_ADD(builder->pool, &out->children, child);
    }
    return false;
}

static bool build_value(struct builder *builder, int depth, struct value *out)
{
    const char *tag = (const char *)builder->event.data.scalar.tag;
    if (tag && !text_starts_with(tag, "tag:yaml.org,2002:")) {
        return complain(builder, "put a text that begins with ! in quotes; there is no tag ", tag);
    }
    if (builder->event.type == YAML_SCALAR_EVENT) {
        return build_scalar(builder, out);
    }
    return out->kind == VALUE_MAP ? build_map(builder, depth, out)
                                  : build_list(builder, depth, out);
}

/* An anchor counts only once its value is complete, so no alias can lead back into itself. */
static bool build_alias(struct builder *builder, int depth, struct value *out)
{
    const char *name = (const char *)builder->event.data.alias.anchor;
    const struct anchor *anchor = map_get(&builder->anchors, name);
    if (!anchor) {
        return complain(
            builder, "put a glob that begins with * in quotes; there is no anchor called ", name);
    }
    *out = anchor->value;
    return charge(builder, anchor->weight, depth + anchor->height);
}

static bool build(struct builder *builder, int depth, struct value *out)
{
    const yaml_event_t *event = &builder->event;
    *out = (struct value){event->type == YAML_MAPPING_START_EVENT ? VALUE_MAP : VALUE_LIST,
                          .line = event_line(builder)};
    if (event->type == YAML_ALIAS_EVENT) {
        return build_alias(builder, depth, out);
    }
    /* Scalars, sequences and mappings all begin with their anchor and their tag. */
    const char *name = pool_text(builder->pool, (const char *)event->data.scalar.anchor);
    struct weight before = builder->weight;
    int deepest_before = builder->deepest;
    builder->deepest = depth;
    if (!charge(builder, (struct weight){.values = 1}, depth) ||
        !build_value(builder, depth, out)) {
        return false;
    }
    if (name) {
        struct weight own = {builder->weight.values - before.values,
                             builder->weight.text_bytes - before.text_bytes};
        struct anchor *anchor = POOL_NEW(builder->pool, struct anchor);
        *anchor = (struct anchor){*out, own, builder->deepest - depth};
        map_put(builder->pool, &builder->anchors, name, anchor);
    }
    builder->deepest = MAX(builder->deepest, deepest_before);
    return true;
}

static bool skip_events(struct builder *builder, int count)
{
    bool ok = true;
    while (ok && count-- > 0) {
        ok = next_event(builder);
    }
    return ok;
}

static bool build_document(struct builder *builder, struct value *out)
{
    if (!refuse_tag_directives(builder) || !skip_events(builder, 2)) {
        return false;
    }
    if (builder->event.type != YAML_DOCUMENT_START_EVENT) {
        return complain(builder, "it is empty", "");
    }
    return next_event(builder) && build(builder, 0, out) && skip_events(builder, 2) &&
           (builder->event.type == YAML_STREAM_END_EVENT ||
            complain(builder, "a second document begins here", ""));
}

bool yaml_read(struct pool *pool, const char *text, size_t size, const char *repeatable_key,
               struct value *out, struct error *err)
{
    AUTO_BUFFER normal = {0};
    spelling_normalize(text, size, &normal);
    struct builder builder = {pool, err, buffer_text(&normal), .repeatable_key = repeatable_key};
    must_have(yaml_parser_initialize(&builder.parser) ? &builder : NULL);
    yaml_parser_set_encoding(&builder.parser, YAML_UTF8_ENCODING);
    yaml_parser_set_input_string(&builder.parser, (const unsigned char *)builder.text, normal.size);
    bool ok = build_document(&builder, out);
    yaml_event_delete(&builder.event);
    yaml_parser_delete(&builder.parser);
    return ok;
}

bool yaml_read_file(const char *what, const char *path, struct buffer *out, struct error *err)
{
    bool is_piped = names_standard_input(path);
    if (is_piped && !standard_input_claim(path, err)) {
        return false;
    }
    /* Without O_NONBLOCK, a FIFO that nobody writes to would hang the open. */
    AUTO_CLOSE int fd =
        is_piped ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd >= 0 && fcntl(fd, F_SETFL, 0) == 0 && fd_read_all(fd, (size_t)LARGEST_YAML, out)) {
        return true;
    }
    if (errno == EFBIG) {
        return error_set(err, ERROR_POLICY, "the %s %s is over 1 MiB", what, path);
    }
    error_record_errno(err, "cannot read the %s %s", what, path);
    return error_blame(err, ERROR_POLICY);
}
