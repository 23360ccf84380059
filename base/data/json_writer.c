#include "base/data/json_writer.h"

#include "base/data/deferred.h"

#include <string.h>
#include <utf8proc.h>

enum {
    PART_SIZE = 64 * 1024,
    INDENT = 2,
};

/* An object, an array or a deferred string that has been begun. */
struct open_value {
    json_t *json;
    void *member; /* an object's next */
    struct json_walk walk;
    bool is_empty;
};

static void write_code_unit(unsigned unit, struct buffer *out)
{
    char *text = buffer_extend(out, 6);
    *text++ = '\\';
    *text++ = 'u';
    for (int shift = 12; shift >= 0; shift -= 4) {
        *text++ = "0123456789ABCDEF"[unit >> shift & 15];
    }
}

/* Returns how many bytes the character took. */
static size_t write_escape(const char *text, size_t size, struct buffer *out)
{
    static const char named[] = "\"\\\b\f\n\r\t";
    const char *found = memchr(named, *text, sizeof(named) - 1);
    int32_t code_point = 0;
    ssize_t length = utf8proc_iterate((const uint8_t *)text, (ssize_t)size, &code_point);
    if (found) {
        buffer_add(out, (char[]){'\\', "\"\\bfnrt"[found - named]}, 2);
    } else if (code_point > 0xffff) {
        write_code_unit(0xd800 | (unsigned)(code_point - 0x10000) >> 10, out);
        write_code_unit(0xdc00 | (code_point & 0x3ff), out);
    } else {
        write_code_unit(length > 0 ? (unsigned)code_point : 0xfffd, out);
    }
    return (size_t)MAX(length, 1);
}

static void write_characters(const char *text, size_t size, enum json_style style,
                             struct buffer *out)
{
    uint8_t highest = style & JSON_ENSURE_ASCII ? 0x7f : 0xff;
    for (const char *end = text + size; text < end;) {
        const char *at = text;
        while (at < end && (uint8_t)*at >= ' ' && (uint8_t)*at <= highest && *at != '"' &&
               *at != '\\') {
            at++;
        }
        buffer_add(out, text, (size_t)(at - text));
        text = at < end ? at + write_escape(at, (size_t)(end - at), out) : end;
    }
}

static void write_string(const char *text, size_t size, enum json_style style, struct buffer *out)
{
    buffer_add_char(out, '"');
    write_characters(text, size, style, out);
    buffer_add_char(out, '"');
}

static const char *brackets_of(const struct open_value *value)
{
    return json_is_object(value->json) ? "{}" : value->walk.source.is_string ? "\"\"" : "[]";
}

static void begin_value(struct json_writer *writer, json_t *json, struct buffer *out)
{
    char number[32];
    if (json_is_string(json)) {
        write_string(json_string_value(json), json_string_length(json), writer->style, out);
    } else if (json_is_integer(json)) {
        snprintf(number, sizeof(number), "%" JSON_INTEGER_FORMAT, json_integer_value(json));
        buffer_add_text(out, number);
    } else if (json_is_real(json)) {
        buffer_add(out, number, json_dumpb(json, number, sizeof(number), JSON_ENCODE_ANY));
    } else if (json_is_object(json) || json_is_array(json)) {
        struct open_value *value = buffer_extend(&writer->open_values, sizeof(*value));
        *value = (struct open_value){json_incref(json), json_object_iter(json),
                                     json_walk_items(json), true};
        if (value->walk.source.is_string) {
            value->walk.at = 0;
        }
        buffer_add_char(out, brackets_of(value)[0]);
    } else {
        buffer_add_text(out, json_is_true(json) ? "true" : json_is_false(json) ? "false" : "null");
    }
}

static size_t depth_of(const struct json_writer *writer)
{
    return writer->open_values.size / sizeof(struct open_value);
}

static struct open_value *innermost(const struct json_writer *writer)
{
    return (struct open_value *)(void *)writer->open_values.bytes + depth_of(writer) - 1;
}

static void drop_innermost(struct json_writer *writer)
{
    json_walk_end(&innermost(writer)->walk);
    json_decref(innermost(writer)->json);
    writer->open_values.size -= sizeof(struct open_value);
}

static void break_line(const struct json_writer *writer, size_t depth, struct buffer *out)
{
    if (writer->style == JSON_STYLE_INDENTED) {
        buffer_add_char(out, '\n');
        memset(buffer_extend(out, INDENT * depth), ' ', INDENT * depth);
    }
}

static void end_value(struct json_writer *writer, struct buffer *out)
{
    const struct open_value *value = innermost(writer);
    writer->is_broken |= json_is_array(value->json) && value->walk.at == SOURCE_BROKEN;
    if (!value->is_empty) {
        break_line(writer, depth_of(writer) - 1, out);
    }
    buffer_add_char(out, brackets_of(value)[1]);
    drop_innermost(writer);
}

static void write_next(struct json_writer *writer, struct buffer *out)
{
    struct open_value *value = innermost(writer);
    void *member = value->member;
    if (!member && !json_walk_next(&value->walk)) {
        end_value(writer, out);
        return;
    }
    json_t *item = member ? json_object_iter_value(member) : value->walk.item;
    if (value->walk.source.is_string) {
        write_characters(json_string_value(item), json_string_length(item), writer->style, out);
        return;
    }
    if (!value->is_empty) {
        buffer_add_char(out, ',');
    }
    value->is_empty = false;
    break_line(writer, depth_of(writer), out);
    if (member) {
        value->member = json_object_iter_next(value->json, member);
        write_string(json_object_iter_key(member), json_object_iter_key_len(member), writer->style,
                     out);
        buffer_add(out, ": ", writer->style == JSON_STYLE_INDENTED ? 2 : 1);
    }
    begin_value(writer, item, out);
}

bool json_writer_fill(struct json_writer *writer, struct buffer *out, size_t enough)
{
    if (writer->document) {
        begin_value(writer, writer->document, out);
        json_decref(writer->document);
        writer->document = NULL;
    }
    while (depth_of(writer) > 0 && out->size < enough) {
        write_next(writer, out);
    }
    return depth_of(writer) > 0;
}

void json_writer_free(struct json_writer *writer)
{
    while (depth_of(writer) > 0) {
        drop_innermost(writer);
    }
    buffer_free(&writer->open_values);
    json_decref(writer->document);
    writer->document = NULL;
}

void json_write(const json_t *json, enum json_style style, struct buffer *out)
{
    AUTO_WRITER writer = {style, json_incref(must_have((json_t *)json))};
    json_writer_fill(&writer, out, SIZE_MAX);
}

bool json_write_file(const json_t *json, enum json_style style, FILE *file)
{
    AUTO_WRITER writer = {style, json_incref(must_have((json_t *)json))};
    AUTO_BUFFER part = {0};
    for (bool has_more = true; has_more; buffer_truncate(&part, 0)) {
        has_more = json_writer_fill(&writer, &part, PART_SIZE);
        if (fwrite(part.bytes, 1, part.size, file) != part.size) {
            return false;
        }
    }
    return fputc('\n', file) != EOF;
}

bool json_is_sound(const json_t *json)
{
    AUTO_WRITER writer = {JSON_STYLE_COMPACT, json_incref((json_t *)json)};
    AUTO_BUFFER part = {0};
    while (json_writer_fill(&writer, &part, PART_SIZE)) {
        buffer_truncate(&part, 0);
    }
    return !writer.is_broken;
}
