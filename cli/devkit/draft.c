#include "cli/devkit/draft.h"

#include "base/text/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum {
    WIDEST_FLOW = 64,
    HEADROOM = 4
};

static bool is_plain(const char *text)
{
    static const char safe[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./+-";
    return isalpha((unsigned char)text[0]) && text[strspn(text, safe)] == '\0' &&
           !text_is_one_of(text, "true false null yes no on off");
}

/* People will read and trust this file, so none of the sample's words may hide or break out. */
void draft_write_escaped(const char *text, const char *quoted, struct buffer *out)
{
    for (size_t size = strlen(text), length = 0; size > 0; text += length, size -= length) {
        uint32_t character = '?';
        length = MAX(1, utf8_decode(text, size, &character));
        if (length == 1 && strchr(quoted, *text)) {
            buffer_format(out, "\\%c", (char)character);
        } else if (code_point_is_invisible(character) || character == 0xfffe ||
                   character == 0xffff) {
            buffer_format(out, "\\U%08x", character);
        } else {
            utf8_append(out, character);
        }
    }
}

static void write_text(const char *text, struct buffer *out)
{
    if (is_plain(text)) {
        buffer_add_text(out, text);
        return;
    }
    buffer_add_char(out, '"');
    draft_write_escaped(text, "\"\\", out);
    buffer_add_char(out, '"');
}

static void write_flow(const struct value *value, struct buffer *out)
{
    if (value->kind == VALUE_STRING) {
        write_text(value->text, out);
        return;
    }
    if (value->kind < VALUE_STRING) {
        value_write_json(value, out);
        return;
    }
    buffer_add_char(out, value->kind == VALUE_MAP ? '{' : '[');
    LIST_EACH(child, &value->children) {
        buffer_add_text(out, child == value->children.items ? "" : ", ");
        if (child->key) {
            write_text(child->key, out);
            buffer_add_text(out, ": ");
        }
        write_flow(child, out);
    }
    buffer_add_char(out, value->kind == VALUE_MAP ? '}' : ']');
}

static void write_entry(const char *key, const struct value *value, int indent, struct buffer *out)
{
    AUTO_BUFFER flow = {0};
    write_flow(value, &flow);
    buffer_format(out, "%*s", indent, "");
    write_text(key, out);
    if (value->kind != VALUE_MAP || flow.size <= WIDEST_FLOW) {
        buffer_format(out, ": %s\n", flow.bytes);
        return;
    }
    buffer_add_text(out, ":\n");
    LIST_EACH(child, &value->children) {
        write_entry(child->key, child, indent + 2, out);
    }
}

static void write_size(int64_t largest, struct buffer *out)
{
    int64_t size = MIB;
    while (size < largest * HEADROOM) {
        size *= 2;
    }
    buffer_format(out, "    max_size: %" PRId64 "%s\n", size / (size >= GIB ? GIB : MIB),
                  size >= GIB ? "GiB" : "MiB");
}

static void write_output(const struct draft_output *output, struct buffer *out)
{
    AUTO_POOL pool = {0};
    buffer_add_text(out, "  - path: ");
    write_text(output->glob, out);
    if (output->type && !output->has_links && !output->set_oracle) {
        buffer_add_text(out, "\n    type: ");
        write_text(output->type, out);
    }
    buffer_add_char(out, '\n');
    buffer_add_text(out, output->is_optional ? "    optional: true\n" : "");
    if (output->paths.count > 0 || output->set_oracle) {
        write_size(output->largest, out);
    }
    if (output->allow.count > 0) {
        buffer_format(out, "    allow: [%s]  # the sample holds this\n",
                      texts_join(&pool, &output->allow, ", "));
    }
    if (!output->oracle) {
        buffer_format(out, "    oracles: none  # %s\n",
                      output->comment ? output->comment
                                      : "no shipped oracle fits, so only its safety is checked");
        return;
    }
    buffer_add_text(out, "    oracles:\n      - use: ");
    write_text(output->oracle, out);
    buffer_add_char(out, '\n');
    buffer_add_text(out, output->set_oracle ? "        scope: all\n" : "");
    if (output->with.children.count > 0) {
        write_entry("with", &output->with, 8, out);
    }
}

void draft_write(const struct draft *draft, struct buffer *out)
{
    buffer_truncate(out, 0);
    buffer_add_text(
        out,
        "# Inferred from one good output. It checks the shape of later ones, not their truth:\n"
        "# tighten it, and add an oracle that holds the output against its input.\n"
        "version: 1\nname: ");
    write_text(draft->name, out);
    buffer_add_text(
        out,
        "\n\n# Anything not listed here is refused. A run with an `oracles: none` output ends\n"
        "# `manual` instead of `verified`.\noutputs:\n");
    LIST_EACH(output, draft) {
        write_output(output, out);
    }
}
