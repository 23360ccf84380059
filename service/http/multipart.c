#include "service/http/multipart.h"

#include "base/text/text.h"

#include <string.h>

#define BLANKS " \t"
#define CRLF "\r\n"
enum {
    LONGEST_BOUNDARY = 200,
    LONGEST_HEAD = 8192,
};

/* Takes a word, or a text in quotes. NULL if the quotes do not close. */
static const char *take_value(struct pool *pool, const char **rest)
{
    const char *at = *rest;
    if (*at != '"') {
        *rest += strcspn(at, ";" BLANKS);
        return pool_bytes(pool, at, (size_t)(*rest - at));
    }
    AUTO_BUFFER value = {0};
    for (at++; *at && *at != '"'; at++) {
        /* Most clients leave a backslash as it is, so it quotes only what needs quoting. */
        at += at[0] == '\\' && (at[1] == '"' || at[1] == '\\');
        buffer_add_char(&value, *at);
    }
    *rest = at + (*at == '"');
    return *at ? pool_text(pool, buffer_text(&value)) : NULL;
}

/* From a header such as `form-data; name="a"`. NULL if it is missing, or the header is unsound. */
static const char *find_parameter(struct pool *pool, const char *header, const char *wanted)
{
    const char *found = NULL;
    const char *rest = header + strcspn(header, ";");
    while (*rest == ';') {
        rest += strspn(rest, ";" BLANKS);
        const char *key = pool_bytes(pool, rest, strcspn(rest, "=;"));
        rest += strlen(key);
        rest += *rest == '=';
        const char *value = take_value(pool, &rest);
        found = text_is_one_of(key, wanted) ? value : found;
        rest += strspn(rest, BLANKS);
    }
    return *rest ? NULL : found;
}

static const char *first_word(struct pool *pool, const char *header)
{
    header += strspn(header, BLANKS);
    return pool_bytes(pool, header, strcspn(header, ";" BLANKS));
}

bool multipart_open(struct multipart *out, struct pool *pool, const char *content_type,
                    struct part_sink sink)
{
    const char *boundary = find_parameter(pool, content_type, "boundary");
    if (!text_is_one_of(first_word(pool, content_type), "multipart/form-data") || !boundary ||
        !*boundary || strlen(boundary) > LONGEST_BOUNDARY) {
        return false;
    }
    *out = (struct multipart){sink, pool_format(pool, CRLF "--%s", boundary)};
    buffer_add_text(&out->pending, CRLF); /* so that the first boundary looks like the others */
    return true;
}

/* `head` is the rest of the boundary's line, and then the headers, each with its CRLF. */
static bool begin_part(const struct multipart *reader, const char *head, size_t size,
                       struct error *err)
{
    AUTO_POOL pool = {0};
    char *rest = pool_bytes(&pool, head, size);
    const char *disposition = "";
    if (strlen(rest) != size) {
        return error_set(err, ERROR_USAGE, "a part has a NUL in its headers");
    }
    if (!text_starts_with(rest + strspn(rest, BLANKS), CRLF)) {
        return error_set(err, ERROR_USAGE, "the boundary occurs within a part");
    }
    while (rest) {
        char *value = strsep(&rest, CRLF);
        const char *key = strsep(&value, ":");
        if (value && text_is_one_of(key, "Content-Disposition")) {
            disposition = value;
        } else if (value && text_is_one_of(key, "Content-Transfer-Encoding") &&
                   !text_is_one_of(first_word(&pool, value), "binary 8bit 7bit")) {
            return error_set(err, ERROR_USAGE, "a part cannot be sent as %s",
                             first_word(&pool, value));
        }
    }
    const char *name = find_parameter(&pool, disposition, "name");
    if (!name) {
        return error_set(err, ERROR_USAGE, "a part has no sound Content-Disposition with a name");
    }
    return reader->sink.begin(reader->sink.context, name,
                              find_parameter(&pool, disposition, "filename"), err);
}

/* What is yet to be read. Each of the next three takes what it can, and may move the stage on. */
struct span {
    const char *bytes;
    size_t size;
};

static void skip(struct span *rest, size_t size)
{
    *rest = (struct span){rest->bytes + size, rest->size - size};
}

static bool read_to_delimiter(struct multipart *reader, struct span *rest, struct error *err)
{
    size_t length = strlen(reader->delimiter);
    const char *found = memmem(rest->bytes, rest->size, reader->delimiter, length);
    size_t size = found ? (size_t)(found - rest->bytes) : rest->size - MIN(rest->size, length - 1);
    bool ok = reader->stage == MULTIPART_PREAMBLE ||
              reader->sink.add(reader->sink.context, rest->bytes, size, err);
    skip(rest, found ? size + length : size);
    reader->stage = found ? MULTIPART_HEAD : reader->stage;
    return ok;
}

static bool read_head(struct multipart *reader, struct span *rest, struct error *err)
{
    if (rest->size >= 2 && memcmp(rest->bytes, "--", 2) == 0) {
        reader->stage = MULTIPART_EPILOGUE;
        return true;
    }
    const char *head = rest->bytes;
    const char *end = memmem(head, MIN(rest->size, LONGEST_HEAD), CRLF CRLF, strlen(CRLF CRLF));
    if (!end) {
        return rest->size < LONGEST_HEAD ||
               error_set(err, ERROR_USAGE, "a part's headers are over %d bytes", LONGEST_HEAD);
    }
    size_t size = (size_t)(end - head) + strlen(CRLF);
    skip(rest, size);
    reader->stage = MULTIPART_BLANK_LINE;
    return begin_part(reader, head, size, err);
}

/* A part with no content may lack the blank line, and then this CRLF is the delimiter's. */
static void read_blank_line(struct multipart *reader, struct span *rest)
{
    size_t length = strlen(reader->delimiter);
    if (rest->size >= length) {
        skip(rest, memcmp(rest->bytes, reader->delimiter, length) == 0 ? 0 : strlen(CRLF));
        reader->stage = MULTIPART_CONTENT;
    }
}

static bool read_stage(struct multipart *reader, struct span *rest, struct error *err)
{
    switch (reader->stage) {
    case MULTIPART_PREAMBLE:
    case MULTIPART_CONTENT:
        return read_to_delimiter(reader, rest, err);
    case MULTIPART_HEAD:
        return read_head(reader, rest, err);
    case MULTIPART_BLANK_LINE:
        read_blank_line(reader, rest);
        break;
    case MULTIPART_EPILOGUE:
        skip(rest, rest->size);
        break;
    }
    return true;
}

bool multipart_add(struct multipart *reader, const char *bytes, size_t size, struct error *err)
{
    buffer_add(&reader->pending, bytes, size);
    struct span rest = {reader->pending.bytes, reader->pending.size};
    for (bool has_moved_on = true; has_moved_on;) {
        enum multipart_stage before = reader->stage;
        if (!read_stage(reader, &rest, err)) {
            return false;
        }
        has_moved_on = reader->stage != before;
    }
    buffer_drop_front(&reader->pending, reader->pending.size - rest.size);
    return true;
}

bool multipart_finish(const struct multipart *reader, struct error *err)
{
    return reader->stage == MULTIPART_EPILOGUE ||
           error_set(err, ERROR_USAGE,
                     "the body is not whole multipart/form-data: it ends before its last boundary");
}

void multipart_close(struct multipart *reader)
{
    buffer_free(&reader->pending);
}
