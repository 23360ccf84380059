#include "base/data/json_writer.h"

#include "base/data/pool.h"
#include "base/text/text.h"

#include <stdlib.h>
#include <string.h>

struct writer {
    struct buffer *out;
    enum json_style style;
    size_t depth;
};

static void write_escape(struct buffer *out, uint32_t code_point)
{
    static const char plain[] = "\"\\\b\f\n\r\t";
    const char *known = code_point > 0 && code_point < 0x80 ? strchr(plain, (int)code_point) : NULL;
    if (known) {
        buffer_add(out, (char[]){'\\', "\"\\bfnrt"[known - plain]}, 2);
    } else if (code_point > 0xffff) {
        buffer_format(out, "\\u%04X\\u%04X", 0xd7c0 + (code_point >> 10),
                      0xdc00 + (code_point & 0x3ff));
    } else {
        buffer_format(out, "\\u%04X", code_point);
    }
}

static void write_string(const struct writer *writer, const char *text, size_t size)
{
    const uint8_t last_plain = writer->style == JSON_STYLE_COMPACT ? 0xff : 0x7f;
    size_t written = 0;
    buffer_add_char(writer->out, '"');
    for (size_t at = 0; at < size; at++) {
        uint8_t byte = (uint8_t)text[at];
        if (byte >= ' ' && byte <= last_plain && byte != '"' && byte != '\\') {
            continue;
        }
        uint32_t code_point = 0xfffd;
        size_t length = utf8_decode(text + at, size - at, &code_point);
        buffer_add(writer->out, text + written, at - written);
        write_escape(writer->out, code_point);
        written = at + MAX(length, 1);
        at = written - 1;
    }
    buffer_add(writer->out, text + written, size - written);
    buffer_add_char(writer->out, '"');
}

static void break_line(const struct writer *writer)
{
    if (writer->style == JSON_STYLE_INDENTED) {
        char *line = buffer_extend(writer->out, 1 + 2 * writer->depth);
        line[0] = '\n';
        memset(line + 1, ' ', 2 * writer->depth);
    }
}

static void write_value(struct writer *writer, const json_t *json);

static void write_members(struct writer *writer, const json_t *json)
{
    void *member = json_object_iter((json_t *)json);
    size_t count = json_object_size(json) + json_array_size(json);
    writer->depth++;
    for (size_t i = 0; i < count; i++) {
        buffer_add(writer->out, ",", i > 0);
        break_line(writer);
        if (member) {
            write_string(writer, json_object_iter_key(member),
                         strlen(json_object_iter_key(member)));
            buffer_add(writer->out, ": ", writer->style == JSON_STYLE_INDENTED ? 2 : 1);
        }
        write_value(writer, member ? json_object_iter_value(member) : json_array_get(json, i));
        member = json_object_iter_next((json_t *)json, member);
    }
    writer->depth--;
    if (count > 0) {
        break_line(writer);
    }
}

static void write_value(struct writer *writer, const json_t *json)
{
    if (json_is_string(json)) {
        write_string(writer, json_string_value(json), json_string_length(json));
    } else if (json_is_object(json) || json_is_array(json)) {
        buffer_add_char(writer->out, json_is_object(json) ? '{' : '[');
        write_members(writer, json);
        buffer_add_char(writer->out, json_is_object(json) ? '}' : ']');
    } else if (json_is_integer(json)) {
        buffer_format(writer->out, "%" JSON_INTEGER_FORMAT, json_integer_value(json));
    } else if (json_is_real(json)) {
        char *text = must_have(json_dumps(json, JSON_ENCODE_ANY));
        buffer_add_text(writer->out, text);
        free(text);
    } else {
        buffer_add_text(writer->out, json_is_true(json)    ? "true"
                                     : json_is_false(json) ? "false"
                                                           : "null");
    }
}

void json_write(const json_t *json, enum json_style style, struct buffer *out)
{
    write_value(&(struct writer){out, style}, json);
}
