#include "cli/devkit/name_glob.h"

#include "base/text/path.h"
#include "base/text/text.h"
#include "cli/devkit/globs.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#define DIGITS "0123456789"
enum {
    SHORTEST_SERIAL = 6,
    SHORTEST_HASH = 7,
    BUNDLER_HASH = 8
};

static size_t word_span(const char *text)
{
    size_t size = 0;
    while (isalnum((uint8_t)text[size]) || !isascii(text[size])) {
        size++;
    }
    return size;
}

static bool is_dotted(const char *word)
{
    word += word[0] == 'v';
    size_t digits = strspn(word, DIGITS);
    return digits > 0 && word[digits] == '.' && isdigit((uint8_t)word[digits + 1]);
}

/* The length of 1.2.3, 2026-01-31T12-00, 20260131 or 3f9a1c07 at the start of a word, or 0. */
static size_t varying_span(const char *word)
{
    size_t size = word_span(word);
    bool is_hash = size >= SHORTEST_HASH && strspn(word, DIGITS "abcdef") == size;
    if (!is_hash && !is_dotted(word) && strspn(word, DIGITS) < SHORTEST_SERIAL &&
        fnmatch("[12][0-9][0-9][0-9][-_][01][0-9]*", word, 0) != 0) {
        return 0;
    }
    while (word[size] && strchr("-_.:", word[size]) && isdigit((uint8_t)word[size + 1])) {
        size += 1 + word_span(word + size + 1);
    }
    return size;
}

const char *glob_for_folders(struct pool *pool, const char *path, size_t size)
{
    AUTO_BUFFER out = {0};
    const char *plain = pool_bytes(pool, path, size);
    for (const char *at = plain;; at++) {
        size_t varying = varying_span(at);
        if (varying > 0) {
            buffer_format(&out, "%s*", quote_glob(pool, plain, (size_t)(at - plain)));
            plain = at + varying;
        }
        at += varying > 0 ? varying : word_span(at);
        if (!*at) {
            buffer_add_text(&out, quote_glob(pool, plain, strlen(plain)));
            return pool_text(pool, buffer_text(&out));
        }
    }
}

/* Vite and esbuild end a script's name with eight characters of base64 or base32. */
static bool is_bundler_hash(const char *text)
{
    const char *end = text + strcspn(text, ".");
    return end == text + BUNDLER_HASH &&
           fnmatch(".@(js|mjs|cjs|css)?(.map)", end, FNM_EXTMATCH) == 0 &&
           strpbrk(text, DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
}

/* Where all the rest of a file's name varies, up to its extension; or NULL. */
static const char *find_varying_end(const char *name)
{
    bool is_package = text_is_one_of(path_extension(name), "whl deb rpm conda crate jar") ||
                      text_ends_with(name, ".tar.bz2");
    const char *first_number = NULL;
    for (const char *at = name; (at = strpbrk(at, "-_")); at++) {
        if (is_dotted(at + 1) || is_bundler_hash(at + 1)) {
            return at + 1;
        }
        first_number = first_number || !isdigit((uint8_t)at[1]) ? first_number : at + 1;
    }
    return is_package ? first_number : NULL;
}

const char *glob_for_name(struct pool *pool, const char *path)
{
    const char *start = find_varying_end(path_base(path));
    if (!start) {
        return glob_for_folders(pool, path, strlen(path));
    }
    const char *end = is_bundler_hash(start) ? strchr(start, '.') : strstr(start, ".tar.");
    end = end ? end : strrchr(start, '.');
    end = !end || isdigit((uint8_t)end[1]) ? "" : end;
    return pool_format(pool, "%s*%s", glob_for_folders(pool, path, (size_t)(start - path)),
                       quote_glob(pool, end, strlen(end)));
}
