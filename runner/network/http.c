#include "runner/network/http.h"

#include "base/text/encode.h"
#include "base/text/text.h"
#include "base/text/units.h"

#include <string.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"

enum {
    LONGEST_HOST = 253,
    LONGEST_METHOD = 16
};

static bool is_made_of(const char *text, const char *characters)
{
    return text[0] != '\0' && text[strspn(text, characters)] == '\0';
}

static bool parse_authority(struct pool *pool, const char *authority, struct http_request *out)
{
    bool is_bracketed = authority[0] == '[';
    const char *start = authority + is_bracketed;
    size_t length = strcspn(start, is_bracketed ? "]" : ":");
    if (length > LONGEST_HOST || (is_bracketed && start[length] != ']')) {
        return false;
    }
    const char *rest = start + length + is_bracketed;
    out->authority = authority;
    out->host = pool_bytes(pool, start, length);
    out->port = out->is_tunnel ? 0 : 80;
    if (*rest &&
        (*rest != ':' || !is_made_of(rest + 1, DIGITS) || !count_parse(rest + 1, &out->port))) {
        return false;
    }
    return is_made_of(out->host, is_bracketed ? DIGITS "abcdefABCDEF:." : LETTERS DIGITS ".-_") &&
           out->port > 0 && out->port <= UINT16_MAX;
}

static const char *parse_request_line(struct pool *pool, char *line, bool is_inside,
                                      struct http_request *out)
{
    static const char scheme[] = "http://";
    const char *method = strsep(&line, " ");
    const char *target = strsep(&line, " ");
    if (!line || !text_is_one_of(line, "HTTP/1.0 HTTP/1.1") || strlen(method) > LONGEST_METHOD ||
        !is_made_of(method, LETTERS)) {
        return "the request line is not HTTP/1";
    }
    out->method = method;
    out->version = line;
    out->is_tunnel = text_equal(method, "CONNECT");
    if (!out->is_tunnel && target[0] == '/') {
        out->path = target;
        return NULL;
    }
    if (is_inside) {
        return "a request inside a tunnel takes a path";
    }
    if (!out->is_tunnel) {
        if (strncasecmp(target, scheme, strlen(scheme)) != 0) {
            return "a proxy takes an http:// URL, or CONNECT";
        }
        target += strlen(scheme);
        size_t length = strcspn(target, "/?");
        out->path = pool_format(pool, "%s%s", target[length] == '/' ? "" : "/", target + length);
        target = pool_bytes(pool, target, length);
    }
    return parse_authority(pool, target, out) ? NULL : "the host or port is malformed";
}

static const char *parse_header(struct pool *pool, char *line, struct http_request *out,
                                bool *has_length)
{
    const char *name = strsep(&line, ":");
    if (!line || !is_made_of(name, LETTERS DIGITS "!#$%&'*+-.^_`|~")) {
        return "a header is malformed";
    }
    const char *value = line + strspn(line, " \t");
    bool is_length = text_is_one_of(name, "Content-Length");
    if (is_length || text_is_one_of(name, "Transfer-Encoding")) {
        /* If the server and we differed on where it ends, a body could hide a second request. */
        bool is_clear =
            is_length ? is_made_of(value, DIGITS) && count_parse(value, &out->body_size)
                      : text_is_one_of(value, "chunked") && text_equal(out->version, "HTTP/1.1");
        if (*has_length || !is_clear) {
            return "the length of the body is unclear";
        }
        *has_length = true;
        out->is_chunked = !is_length;
    }
    LIST_ADD(pool, &out->headers, (struct pair){name, value});
    return NULL;
}

static bool has_stray_controls(const char *line)
{
    for (; *line; line++) {
        if ((uint8_t)*line < ' ' && *line != '\t') {
            return true;
        }
    }
    return false;
}

const char *http_request_header(const struct http_request *request, const char *name)
{
    LIST_EACH(header, &request->headers) {
        if (text_is_one_of(header->key, name)) {
            return header->value;
        }
    }
    return NULL;
}

/* For a request whose first line has only a path. */
static const char *find_host(struct pool *pool, const struct http_request *tunnel,
                             struct http_request *out)
{
    const char *authority = tunnel ? tunnel->authority : http_request_header(out, "Host");
    return authority && parse_authority(pool, authority, out) ? NULL
                                                              : "the host or port is malformed";
}

const char *http_request_parse(struct pool *pool, const char *head,
                               const struct http_request *tunnel, struct http_request *out)
{
    *out = (struct http_request){.method = "", .host = ""};
    bool has_length = false;
    for (const char *at = head, *end = NULL; (end = strstr(at, "\r\n")); at = end + 2) {
        char *line = pool_bytes(pool, at, (size_t)(end - at));
        if (line[0] == '\0' && at != head) {
            return out->authority ? NULL : find_host(pool, tunnel, out);
        }
        const char *problem = has_stray_controls(line) ? "it holds control characters"
                              : at == head ? parse_request_line(pool, line, tunnel != NULL, out)
                                           : parse_header(pool, line, out, &has_length);
        if (problem) {
            return problem;
        }
    }
    return "its head is incomplete";
}

static bool is_json_type(const char *value)
{
    AUTO_POOL pool = {0};
    char *rest = pool_text(&pool, value);
    const char *type = strsep(&rest, ";");
    return (text_is_one_of(type, "application/json") ||
            (text_starts_with(type, "application/") && text_ends_with(type, "+json") &&
             is_made_of(strchr(type, '/') + 1, LETTERS DIGITS ".+-"))) &&
           (!rest || text_is_one_of(rest + strspn(rest, " "), "charset=utf-8"));
}

bool http_request_is_json(const struct http_request *request)
{
    LIST_EACH(header, &request->headers) {
        if (text_is_one_of(header->key, "Content-Type") && !is_json_type(header->value)) {
            return false;
        }
    }
    return http_request_header(request, "Content-Type") &&
           !http_request_header(request, "Content-Encoding");
}

bool http_header_is_proxys(const char *name)
{
    return text_is_one_of(name, "Host Connection Keep-Alive Upgrade TE Proxy-Connection "
                                "Proxy-Authorization X-HTTP-Method X-HTTP-Method-Override "
                                "X-Method-Override");
}

/* A proxy may merge empty segments, and Windows drops the dots and spaces that end a name. */
static bool has_plain_segments(const char *path)
{
    for (const char *at = path; *at && at[1]; at += 1 + strcspn(at + 1, "/")) {
        if (strspn(at + 1, ". ") == strcspn(at + 1, "/")) {
            return false;
        }
    }
    return true;
}

bool http_path_normalize(struct pool *pool, const char *target, struct http_path *out)
{
    AUTO_BUFFER split = {0};
    AUTO_BUFFER joined = {0};
    for (const char *at = target; *at && *at != '?'; at++) {
        bool is_escape = *at == '%';
        if (is_escape && (hex_digit_value(at[1]) < 0 || hex_digit_value(at[2]) < 0)) {
            return false;
        }
        int byte = is_escape ? hex_digit_value(at[1]) * 16 + hex_digit_value(at[2]) : (uint8_t)*at;
        /* Each of these ends a path or a segment somewhere, or is decoded a second time. */
        if (byte < ' ' || strchr("\x7f\\;?#%", byte)) {
            return false;
        }
        buffer_add_char(&split, (char)byte);
        buffer_add_text(&joined, is_escape && byte == '/' ? "%2F" : split.bytes + split.size - 1);
        at += is_escape ? 2 : 0;
    }
    *out = (struct http_path){pool_text(pool, buffer_text(&split)),
                              pool_text(pool, buffer_text(&joined))};
    return out->split[0] == '/' && text_is_utf8(out->split) && has_plain_segments(out->split);
}

void http_request_write(const struct http_request *request, struct buffer *out)
{
    buffer_format(out, "%s %s %s\r\nHost: %s\r\nConnection: close\r\n", request->method,
                  request->path, request->version, request->authority);
    LIST_EACH(header, &request->headers) {
        if (!http_header_is_proxys(header->key)) {
            buffer_format(out, "%s: %s\r\n", header->key, header->value);
        }
    }
    buffer_add_text(out, "\r\n");
}

struct http_body http_body_begin(const struct http_request *request)
{
    if (request->is_chunked) {
        return (struct http_body){true, BODY_SIZE};
    }
    int64_t size = request->is_tunnel ? INT64_MAX : request->body_size;
    return (struct http_body){false, size > 0 ? BODY_DATA : BODY_DONE, size};
}

static void end_line(struct http_body *body)
{
    bool is_empty = body->line_length == 0;
    if (body->phase == BODY_TRAILER) {
        body->phase = is_empty ? BODY_DONE : BODY_TRAILER;
    } else if (body->phase == BODY_DATA_END) {
        body->phase = is_empty ? BODY_SIZE : BODY_BROKEN;
    } else {
        body->phase = is_empty ? BODY_BROKEN : body->left > 0 ? BODY_DATA : BODY_TRAILER;
    }
    body->line_length = 0;
}

/* The lines between chunks. They end with CRLF and nothing else, since servers differ on that. */
static void take_framing(struct http_body *body, char byte)
{
    bool after_return = body->after_return;
    body->after_return = byte == '\r';
    if (after_return != (byte == '\n')) {
        body->phase = BODY_BROKEN;
    } else if (byte == '\n') {
        end_line(body);
    } else if (byte != '\r') {
        int digit = hex_digit_value(byte);
        if (body->phase == BODY_SIZE && digit >= 0 && body->left < INT32_MAX) {
            body->left = body->left * 16 + digit;
        } else if (body->phase == BODY_SIZE) {
            body->phase = byte == ';' && body->line_length > 0 ? BODY_EXTENSION : BODY_BROKEN;
        }
        body->line_length++;
    }
}

size_t http_body_take(struct http_body *body, const char *bytes, size_t size, struct buffer *data)
{
    size_t taken = 0;
    while (taken < size && body->phase < BODY_DONE) {
        if (body->phase == BODY_DATA) {
            int64_t part = MIN(body->left, (int64_t)(size - taken));
            if (data) {
                buffer_add(data, bytes + taken, (size_t)part);
            }
            taken += (size_t)part;
            body->left -= part;
            body->phase = body->left > 0 ? BODY_DATA : body->is_chunked ? BODY_DATA_END : BODY_DONE;
        } else {
            take_framing(body, bytes[taken]);
            taken += body->phase != BODY_BROKEN;
        }
    }
    return taken;
}
