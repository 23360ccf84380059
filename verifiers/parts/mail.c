/*
 * MIME, as in a mail, a mailbox or a saved web page. Each encoded body is found by its header, so
 * that nesting and boundaries, on which mail programs disagree, do not matter.
 */
#include "base/text/encode.h"
#include "base/text/path.h"
#include "verifiers/parts/decoders.h"

#include <ctype.h>
#include <string.h>

#define ENCODING_HEADER "content-transfer-encoding:"

enum {
    LONGEST_HEADERS = 16 * 1024,
    LONGEST_FILE_NAME = 255
};

static size_t next_line(const struct parts *parts, size_t at)
{
    const uint8_t *newline = memchr(parts->bytes + at, '\n', parts->size - at);
    return newline ? (size_t)(newline - parts->bytes) + 1 : parts->size;
}

static bool has_at(const struct parts *parts, size_t at, const char *text)
{
    return parts->size - at >= strlen(text) &&
           strncasecmp((const char *)parts->bytes + at, text, strlen(text)) == 0;
}

static bool is_blank_line(const struct parts *parts, size_t at)
{
    return at == parts->size || has_at(parts, at, "\n") || has_at(parts, at, "\r\n");
}

static bool is_delimiter(const struct parts *parts, size_t at)
{
    return has_at(parts, at, "--") || has_at(parts, at, "From ");
}

/* The headers of one body. */
struct headers {
    size_t start;
    size_t encoding; /* the offset of that header's value */
    size_t end;
};

/* The next from `at` on that state an encoding. Where there are none, all three are the end. */
static struct headers find_headers(const struct parts *parts, size_t at)
{
    size_t start = at;
    for (; at < parts->size && !has_at(parts, at, ENCODING_HEADER); at = next_line(parts, at)) {
        start = is_blank_line(parts, at) || has_at(parts, at, "--") ? at : start;
    }
    struct headers headers = {at < parts->size ? start : at,
                              MIN(at + strlen(ENCODING_HEADER), parts->size)};
    while (headers.encoding < parts->size && isspace(parts->bytes[headers.encoding])) {
        headers.encoding++;
    }
    while (!is_blank_line(parts, at)) {
        at = next_line(parts, at);
    }
    headers.end = next_line(parts, at);
    return headers;
}

static const char *take_value(struct buffer *out, const char *key)
{
    const char *value = key + strcspn(key, "=");
    value += *value == '=';
    size_t size = *value == '"' ? strcspn(++value, "\"\r\n") : strcspn(value, "; \r\n");
    buffer_add(out, value, size);
    return value + size;
}

/* A long or foreign name comes in pieces, after its character set. Its escapes are left in. */
static const char *file_name(struct pool *pool, const struct parts *parts, struct headers headers)
{
    AUTO_BUFFER name = {0};
    const char *text = pool_bytes(pool, parts->bytes + headers.start,
                                  MIN(headers.end - headers.start, LONGEST_HEADERS));
    for (const char *at = text; (at = strcasestr(at, "filename*"));) {
        at = take_value(&name, at);
    }
    const char *key = strcasestr(text, "filename=");
    key = key ? key : strcasestr(text, " name=");
    if (key && name.size == 0) {
        take_value(&name, key);
    }
    const char *after_charset = strstr(buffer_text(&name), "''");
    const char *base = path_base(after_charset ? after_charset + 2 : buffer_text(&name));
    size_t excess = strlen(base) - MIN(strlen(base), LONGEST_FILE_NAME);
    return base[0] && !strstr(base, "=?") ? pool_text(pool, base + excess) : NULL;
}

/* A body ends before the line break and the boundary that its headers came after, if they did. */
static size_t end_of_body(const struct parts *parts, struct headers headers, size_t limit)
{
    const char *line = (const char *)parts->bytes + headers.start;
    size_t size = 0;
    while (headers.start + size < headers.end && line[size] != '\r' && line[size] != '\n') {
        size++;
    }
    size_t at = has_at(parts, headers.start, "--") ? headers.end : limit;
    while (at < limit && (parts->size - at < size || memcmp(parts->bytes + at, line, size) != 0)) {
        at = next_line(parts, at);
    }
    if (at == parts->size || at <= headers.end) {
        return at;
    }
    return at - (at - headers.end >= 2 && parts->bytes[at - 2] == '\r' ? 2 : 1);
}

/* Some mail servers pad lines. */
static size_t after_spaces(const struct parts *parts, size_t at)
{
    while (at < parts->size && (parts->bytes[at] == ' ' || parts->bytes[at] == '\t')) {
        at++;
    }
    return at;
}

static void write_quoted_printable(struct parts *parts, size_t at, size_t end)
{
    while (at < end) {
        const uint8_t *sign = memchr(parts->bytes + at, '=', end - at);
        size_t plain = sign ? (size_t)(sign - parts->bytes) - at : end - at;
        part_write(parts, parts->bytes + at, plain);
        at += plain + 1;
        int high = at + 1 < end ? hex_digit_value(parts->bytes[at]) : -1;
        int low = high >= 0 ? hex_digit_value(parts->bytes[at + 1]) : -1;
        if (low >= 0) {
            part_write(parts, &(uint8_t){(uint8_t)(high << 4 | low)}, 1);
            at += 2;
        } else if (at < end && is_blank_line(parts, after_spaces(parts, at))) {
            at = next_line(parts, at);
        } else if (sign) {
            part_write(parts, "=", 1);
        }
    }
}

/* Returns where the text that is still to be searched begins. */
static size_t write_body(struct parts *parts, struct headers headers, size_t end, bool is_named)
{
    size_t at = headers.end;
    if (has_at(parts, headers.encoding, "quoted-printable")) {
        write_quoted_printable(parts, at, end);
        return end;
    }
    if (!has_at(parts, headers.encoding, "base64")) {
        part_write(parts, parts->bytes + at, is_named ? end - at : 0);
        return is_named ? end : at;
    }
    while (at < end && !is_delimiter(parts, at)) {
        at = next_line(parts, at);
    }
    base64_write(parts, headers.end, at);
    return at;
}

/* Before the first header there may be a byte order mark, blank lines, or Apple Mail's count. */
static bool begins_with_header(const struct sample *file)
{
    const char *head = (const char *)file->head;
    head += strspn(head, "\xef\xbb\xbf \r\n0123456789");
    size_t word = 0;
    while (isalnum((uint8_t)head[word]) || head[word] == '-') {
        word++;
    }
    return word > 0 && (head[word] == ':' || strncmp(head, "From ", 5) == 0);
}

bool mail_decode(struct parts *parts)
{
    struct headers headers = find_headers(parts, begins_with_header(parts->file) ? 0 : parts->size);
    if (headers.end == parts->size) {
        return false;
    }
    size_t searched = 0;
    while (headers.end < parts->size && parts_can_go_on(parts)) {
        AUTO_POOL pool = {0};
        struct headers next = find_headers(parts, headers.end);
        const char *name = file_name(&pool, parts, headers);
        base64_search(parts, MIN(searched, headers.end), headers.end);
        searched =
            write_body(parts, headers, end_of_body(parts, headers, next.start), name != NULL);
        if (name) {
            part_end_attachment(parts, name);
        } else {
            part_end(parts, MEMBER_PART, "body at offset %zu", headers.end);
        }
        headers = next;
    }
    base64_search(parts, searched, parts->size);
    embedded_search(parts, 0, parts->size);
    return true;
}
