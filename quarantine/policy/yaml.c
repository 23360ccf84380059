/* libyaml's own loader accepts repeated keys and alias cycles, so the tree is built from events. */
#include "quarantine/policy/yaml.h"

#include "base/data/map.h"
#include "base/os/fd.h"
#include "base/text/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <yaml.h>

enum {
    MAX_DEPTH = 64,
    MAX_VALUES = 200000
};

struct anchor {
    struct value value;
    size_t weight; /* the values in it, which each alias is charged for again */
    int height;
};

struct builder {
    struct pool *pool;
    struct error *err;
    yaml_parser_t parser;
    yaml_event_t event;
    struct map anchors;
    size_t value_count;
    int deepest;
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

static bool next_event(struct builder *builder)
{
    const yaml_parser_t *parser = &builder->parser;
    yaml_event_delete(&builder->event);
    if (yaml_parser_parse(&builder->parser, &builder->event)) {
        return true;
    }
    if (parser->error == YAML_READER_ERROR) {
        return error_set(builder->err, ERROR_POLICY, "byte %zu: %s; save it as UTF-8",
                         parser->problem_offset, parser->problem);
    }
    error_record(builder->err, ERROR_POLICY, "line %zu: %s%s%s", parser->problem_mark.line + 1,
                 parser->problem ? parser->problem : "not YAML", parser->context ? " " : "",
                 parser->context ? parser->context : "");
    if (parser->context && strstr(parser->context, "alias")) {
        error_record_remedy(builder->err, "put a glob that begins with * in quotes");
    }
    return false;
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
    const char *text = (const char *)builder->event.data.scalar.value;
    if (strlen(text) != builder->event.data.scalar.length) {
        return complain(builder, "a text may not hold a NUL", "");
    }
    *out = (struct value){VALUE_STRING, .text = pool_text(builder->pool, text), .line = out->line};
    if (builder->event.data.scalar.style != YAML_PLAIN_SCALAR_STYLE ||
        builder->event.data.scalar.tag) {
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
    const char *key = pool_text(builder->pool, (const char *)builder->event.data.scalar.value);
    int64_t line = event_line(builder);
    if (map_get(seen, key)) {
        return complain(builder, "this key is given twice: ", key);
    }
    map_put(builder->pool, seen, key, key);
    bool ok = next_event(builder) && build(builder, depth, out);
    out->key = key;
    out->line = line;
    return ok;
}

static bool build_children(struct builder *builder, int depth, struct value *out)
{
    struct map seen = {0};
    while (next_event(builder)) {
        struct value child;
        if (builder->event.type == YAML_SEQUENCE_END_EVENT ||
            builder->event.type == YAML_MAPPING_END_EVENT) {
            return true;
        }
        if (out->kind == VALUE_MAP ? !build_entry(builder, depth + 1, &seen, &child)
                                   : !build(builder, depth + 1, &child)) {
            return false;
        }
        LIST_ADD(builder->pool, &out->children, child);
    }
    return false;
}

static bool charge(struct builder *builder, size_t values, int depth)
{
    builder->value_count += values;
    builder->deepest = MAX(builder->deepest, depth);
    return (depth <= MAX_DEPTH ||
            complain(builder, "this is nested more than 64 levels deep", "")) &&
           (builder->value_count <= MAX_VALUES ||
            complain(builder, "there are over 200,000 values", ""));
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
    /* Scalars, sequences and mappings all begin with their anchor. */
    const char *name = pool_text(builder->pool, (const char *)event->data.scalar.anchor);
    size_t count_before = builder->value_count;
    if (!charge(builder, 1, depth) ||
        !(event->type == YAML_SCALAR_EVENT ? build_scalar(builder, out)
                                           : build_children(builder, depth, out))) {
        return false;
    }
    if (name) {
        struct anchor *anchor = POOL_NEW(builder->pool, struct anchor);
        *anchor =
            (struct anchor){*out, builder->value_count - count_before, builder->deepest - depth};
        map_put(builder->pool, &builder->anchors, name, anchor);
    }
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
    if (!skip_events(builder, 2)) {
        return false;
    }
    if (builder->event.type != YAML_DOCUMENT_START_EVENT) {
        return complain(builder, "it is empty", "");
    }
    return next_event(builder) && build(builder, 0, out) && skip_events(builder, 2) &&
           (builder->event.type == YAML_STREAM_END_EVENT ||
            complain(builder, "a second document begins here", ""));
}

bool yaml_read(struct pool *pool, const char *text, size_t size, struct value *out,
               struct error *err)
{
    struct builder builder = {pool, err};
    must_have(yaml_parser_initialize(&builder.parser) ? &builder : NULL);
    yaml_parser_set_input_string(&builder.parser, (const unsigned char *)text, size);
    bool ok = build_document(&builder, out);
    yaml_event_delete(&builder.event);
    yaml_parser_delete(&builder.parser);
    return ok;
}

bool yaml_read_file(const char *what, const char *path, struct buffer *out, struct error *err)
{
    /* Without O_NONBLOCK, a FIFO that nobody writes to would hang the open. */
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd >= 0 && fcntl(fd, F_SETFL, 0) == 0 && fd_read_all(fd, (size_t)MIB, out)) {
        return true;
    }
    if (errno == EFBIG) {
        return error_set(err, ERROR_POLICY, "the %s %s is over 1 MiB", what, path);
    }
    error_record_errno(err, "cannot read the %s %s", what, path);
    return error_blame(err, ERROR_POLICY);
}
