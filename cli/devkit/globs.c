#include "cli/devkit/globs.h"

#include "base/data/map.h"
#include "base/text/path.h"
#include "base/text/text.h"

#include <ctype.h>
#include <string.h>

/* Beyond this, files are grouped by top folder and extension, and then by extension alone. */
enum {
    MOST_OUTPUTS = 16
};
enum grouping {
    BY_NAME,
    BY_FOLDER,
    BY_EXTENSION
};

const char *quote_glob(struct pool *pool, const char *text, size_t size)
{
    AUTO_BUFFER out = {0};
    for (size_t at = 0, length = 1; at < size; at += MAX(length, 1)) {
        uint32_t character = 0;
        const char *star = length > 0 ? "*" : ""; /* two would cross folders */
        length = utf8_decode(text + at, size - at, &character);
        buffer_add_text(&out, length == 0                                  ? star
                              : length == 1 && strchr("*?{},\\", text[at]) ? "\\"
                                                                           : "");
        buffer_add(&out, text + at, length);
    }
    return pool_text(pool, buffer_text(&out));
}

/* app-1.2.3.tar.gz will be app-1.2.4.tar.gz next time. */
static const char *glob_for_name(struct pool *pool, const char *path)
{
    for (const char *at = path_base(path); (at = strpbrk(at, "-_")); at++) {
        const char *after = at + 1 + strspn(at + 1, "0123456789");
        if (after > at + 1 && after[0] == '.' && isdigit((unsigned char)after[1])) {
            const char *tar = strstr(after, ".tar.");
            const char *end = tar ? tar : strrchr(after, '.');
            end = isdigit((unsigned char)end[1]) ? "" : end;
            return pool_format(pool, "%s*%s", quote_glob(pool, path, (size_t)(at + 1 - path)),
                               quote_glob(pool, end, strlen(end)));
        }
    }
    return quote_glob(pool, path, strlen(path));
}

static const char *glob_for(struct pool *pool, const char *path, enum grouping grouping)
{
    const char *extension = path_extension(path);
    const char *slash = strchr(path, '/');
    if (grouping == BY_NAME || (grouping == BY_FOLDER && !slash)) {
        return glob_for_name(pool, path);
    }
    const char *folder =
        grouping == BY_FOLDER ? quote_glob(pool, path, (size_t)(slash + 1 - path)) : "";
    return pool_format(pool, "%s**%s%s", folder, extension[0] ? "/*." : "",
                       quote_glob(pool, extension, strlen(extension)));
}

/* The first entry that matches applies, so those that take everything in a folder go last. */
static int compare_globs(const void *left, const void *right)
{
    const char *a = ((const struct draft_output *)left)->glob;
    const char *b = ((const struct draft_output *)right)->glob;
    int by_breadth = text_ends_with(a, "**") - text_ends_with(b, "**");
    return by_breadth != 0 ? by_breadth : strcmp(a, b);
}

void choose_globs(struct pool *pool, const struct artifacts *artifacts, struct draft *draft)
{
    for (enum grouping grouping = BY_NAME; grouping <= BY_EXTENSION; grouping++) {
        struct map seen = {0};
        draft->count = 0;
        LIST_EACH(artifact, artifacts) {
            const char *glob = glob_for(pool, artifact->path, grouping);
            if (!map_get(&seen, glob)) {
                map_put(pool, &seen, glob, glob);
                LIST_ADD(pool, draft, (struct draft_output){glob});
            }
        }
        if (draft->count <= MOST_OUTPUTS) {
            break;
        }
    }
    LIST_SORT(draft, compare_globs);
}
