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

/* NULL if there is none, or if it is encoded. */
static const char *file_name(struct pool *pool, const struct parts *parts, struct headers headers)
{
    char *text = pool_bytes(pool, parts->bytes + headers.start,
                            MIN(headers.end - headers.start, LONGEST_HEADERS));
    const char *key = strcasestr(text, "filename=");
    key = key ? key : strcasestr(text, " name=");
    if (!key) {
        return NULL;
    }
    const char *value = strchr(key, '=') + 1;
    size_t size = *value == '"' ? strcspn(++value, "\"\r\n") : strcspn(value, "; \r\n");
    const char *name = path_base(pool_bytes(pool, value, MIN(size, LONGEST_FILE_NAME)));
    return name[0] && !strstr(name, "=?") ? name : NULL;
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
        } else if (at < end && is_blank_line(parts, at)) {
            at = next_line(parts, at);
        } else if (sign) {
            part_write(parts, "=", 1);
        }
    }
}

/* Writes the body if it is encoded. Returns where the text that is still to be searched begins. */
static size_t write_body(struct parts *parts, struct headers headers, size_t end)
{
    if (has_at(parts, headers.encoding, "quoted-printable")) {
        write_quoted_printable(parts, headers.end, end);
        return end;
    }
    size_t at = headers.end;
    while (has_at(parts, headers.encoding, "base64") && at < end && !is_delimiter(parts, at)) {
        at = next_line(parts, at);
    }
    base64_write(parts, headers.end, at);
    return at;
}

static bool begins_as_mail(const struct sample *file)
{
    const char *head = (const char *)file->head;
    size_t word = 0;
    while (isalnum((uint8_t)head[word]) || head[word] == '-') {
        word++;
    }
    bool has_header = word > 0 && (head[word] == ':' || strncmp(head, "From ", 5) == 0);
    return has_header && (strcasestr(head, "\n" ENCODING_HEADER) || strcasestr(head, "\nmime-v"));
}

bool mail_decode(struct parts *parts)
{
    if (!begins_as_mail(parts->file)) {
        return false;
    }
    size_t searched = 0;
    struct headers headers = find_headers(parts, 0);
    while (headers.end < parts->size && parts_can_go_on(parts)) {
        AUTO_POOL pool = {0};
        struct headers next = find_headers(parts, headers.end);
        const char *name = file_name(&pool, parts, headers);
        base64_search(parts, searched, headers.end);
        searched = write_body(parts, headers, next.start);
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
