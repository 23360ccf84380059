#include "uri.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Each part includes its punctuation, and so is empty only when absent. */
struct uri {
    const char *scheme;
    const char *authority;
    const char *path;
    const char *query;
};

static const char *take(struct arena *arena, const char **at, size_t size)
{
    *at += size;
    return arena_copy(arena, *at - size, size);
}

static struct uri split(struct arena *arena, const char *at)
{
    struct uri uri;
    size_t colon = strcspn(at, ":/?#");
    uri.scheme = take(arena, &at, at[colon] == ':' ? colon + 1 : 0);
    uri.authority = take(arena, &at, strncmp(at, "//", 2) == 0 ? 2 + strcspn(at + 2, "/?#") : 0);
    uri.path = take(arena, &at, strcspn(at, "?#"));
    uri.query = take(arena, &at, strcspn(at, "#"));
    return uri;
}

static const char *without_dots(struct arena *arena, const char *path)
{
    char *plain = arena_take(arena, strlen(path) + 1);
    size_t size = 0;
    while (*path) {
        size_t length = 1 + strcspn(path + 1, "/");
        bool is_here = length == 2 && strncmp(path, "/.", 2) == 0;
        bool is_up = length == 3 && strncmp(path, "/..", 3) == 0;
        if (is_up) {
            const char *slash = memrchr(plain, '/', size);
            size = slash ? (size_t)(slash - plain) : 0;
        }
        if (!is_here && !is_up) {
            memcpy(plain + size, path, length);
            size += length;
        } else if (!path[length]) {
            plain[size++] = '/';
        }
        path += length;
    }
    plain[size] = '\0';
    return plain;
}

static const char *merge_paths(struct arena *arena, const struct uri *base, const char *path)
{
    const char *slash = strrchr(base->path, '/');
    if (path[0] == '/') {
        return path;
    }
    if (!slash) {
        return arena_format(arena, "%s%s", base->authority[0] ? "/" : "", path);
    }
    return arena_format(arena, "%.*s/%s", (int)(slash - base->path), base->path, path);
}

const char *uri_resolve(struct arena *arena, const char *base, const char *reference)
{
    struct uri from = split(arena, base);
    struct uri to = split(arena, reference);
    if (!to.scheme[0] && !to.authority[0]) {
        to.authority = from.authority;
        to.query = to.path[0] || to.query[0] ? to.query : from.query;
        to.path = to.path[0] ? merge_paths(arena, &from, to.path) : from.path;
    }
    return arena_format(arena, "%s%s%s%s", to.scheme[0] ? to.scheme : from.scheme, to.authority,
                        without_dots(arena, to.path), to.query);
}

const char *uri_decode(struct arena *arena, const char *text)
{
    char *decoded = arena_take(arena, strlen(text) + 1);
    for (char *out = decoded; *text; out++) {
        bool is_escape = *text == '%' && isxdigit((uint8_t)text[1]) && isxdigit((uint8_t)text[2]);
        long byte = is_escape ? strtol((char[]){text[1], text[2], '\0'}, NULL, 16) : 0;
        *out = (char)(byte > 0 ? byte : *text);
        text += byte > 0 ? 3 : 1;
    }
    return decoded;
}

const char *uri_fragment(struct arena *arena, const char *reference)
{
    const char *hash = strchr(reference, '#');
    return hash ? uri_decode(arena, hash + 1) : "";
}
