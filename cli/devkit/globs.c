#include "cli/devkit/globs.h"

#include "base/data/map.h"
#include "base/text/glob.h"
#include "base/text/path.h"
#include "base/text/text.h"
#include "cli/devkit/name_glob.h"

#include <string.h>

/* What a site may gain, whatever its sample holds. */
#define LARGE_ASSET (4 * MIB)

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

static const char *glob_for(struct pool *pool, const char *path, enum grouping grouping)
{
    const char *extension = path_extension(path);
    const char *slash = strchr(path, '/');
    if (grouping == BY_NAME || (grouping == BY_FOLDER && !slash)) {
        return glob_for_name(pool, path);
    }
    const char *folder =
        grouping == BY_FOLDER ? glob_for_folders(pool, path, (size_t)(slash + 1 - path)) : "";
    return pool_format(pool, "%s**%s%s", folder, extension[0] ? "/*." : "",
                       quote_glob(pool, extension, strlen(extension)));
}

/*
 * The first entry that matches applies. So those that take everything in a folder go last, and
 * lib-ng-* goes before lib-*.
 */
static int compare_globs(const void *left, const void *right)
{
    const char *a = ((const struct draft_output *)left)->glob;
    const char *b = ((const struct draft_output *)right)->glob;
    int by_breadth = text_ends_with(a, "**") - text_ends_with(b, "**");
    for (; *a && *a == *b; a++) {
        b++;
    }
    int by_star = (*a == '*') - (*b == '*');
    return by_breadth != 0 ? by_breadth : by_star != 0 ? by_star : strcmp(a, b);
}

static const char *folder_glob(struct pool *pool, const char *path)
{
    return glob_for_folders(pool, path, (size_t)(path_base(path) - path));
}

static void add_once(struct pool *pool, struct draft *draft, struct draft_output output)
{
    LIST_EACH(earlier, draft) {
        if (text_equal(earlier->glob, output.glob)) {
            return;
        }
    }
    LIST_ADD(pool, draft, output);
}

/* An image's blobs are named by their digests. */
static void add_layouts(struct pool *pool, const struct artifacts *artifacts, struct draft *draft)
{
    LIST_EACH(artifact, artifacts) {
        if (text_equal(path_base(artifact->path), "oci-layout")) {
            const char *glob =
                pool_format(pool, "%s{oci-layout,index.json,manifest.json,repositories,blobs/**}",
                            folder_glob(pool, artifact->path));
            add_once(pool, draft, (struct draft_output){glob, .set_oracle = "package"});
        }
    }
}

/* The topmost index.html, if there is another page, a script or a style beside or below it. */
static const char *find_site(struct pool *pool, const struct artifacts *artifacts)
{
    const char *index = NULL;
    LIST_EACH(artifact, artifacts) {
        if (text_equal(path_base(artifact->path), "index.html") &&
            (!index || strlen(artifact->path) < strlen(index))) {
            index = artifact->path;
        }
    }
    const char *folder = index ? pool_bytes(pool, index, (size_t)(path_base(index) - index)) : "";
    LIST_EACH(artifact, artifacts) {
        if (artifact->path != index && text_starts_with(artifact->path, folder) &&
            text_is_one_of(path_extension(artifact->path), "html js css")) {
            return index;
        }
    }
    return NULL;
}

/* A site's files come and go, and many have a hash in their name. Only their kinds last. */
static void add_site(struct pool *pool, const struct artifacts *artifacts, struct draft *draft)
{
    static const char *const kinds[] = {
        "*.html",
        "*.{js,mjs,css,map}",
        "*.{png,jpg,jpeg,gif,webp,svg,ico,woff,woff2,ttf,otf,pdf}",
        "{*.{json,xml,txt,webmanifest},objects.inv,.nojekyll}",
        "*.{html,js,mjs,css,map,svg,json,xml,txt}.{gz,br}",
    };
    const char *index = find_site(pool, artifacts);
    for (size_t i = 0; index && i < COUNT_OF(kinds); i++) {
        const char *glob = pool_format(pool, "%s**/%s", folder_glob(pool, index), kinds[i]);
        LIST_ADD(pool, draft,
                 (struct draft_output){glob, .set_oracle = "structure", .has_pages = i == 0,
                                       .is_optional = i > 0, .largest = LARGE_ASSET});
    }
}

static struct draft group_rest(struct pool *pool, const struct artifacts *artifacts,
                               const struct globs *taken)
{
    struct draft rest = {0};
    for (enum grouping grouping = BY_NAME; grouping <= BY_EXTENSION; grouping++) {
        struct map seen = {0};
        rest.count = 0;
        LIST_EACH(artifact, artifacts) {
            const char *glob = globs_match(taken, artifact->path)
                                   ? NULL
                                   : glob_for(pool, artifact->path, grouping);
            if (glob && !map_get(&seen, glob)) {
                map_put(pool, &seen, glob, glob);
                LIST_ADD(pool, &rest, (struct draft_output){glob});
            }
        }
        if (rest.count <= MOST_OUTPUTS) {
            break;
        }
    }
    LIST_SORT(&rest, compare_globs);
    return rest;
}

void choose_globs(struct pool *pool, const struct artifacts *artifacts, struct draft *draft)
{
    struct globs taken = {0};
    add_layouts(pool, artifacts, draft);
    add_site(pool, artifacts, draft);
    LIST_EACH(output, draft) {
        struct glob glob;
        struct error too_long; /* loading the draft says so */
        if (glob_compile(pool, output->glob, &glob, &too_long)) {
            LIST_ADD(pool, &taken, glob);
        }
    }
    struct draft rest = group_rest(pool, artifacts, &taken);
    LIST_EACH(output, &rest) {
        LIST_ADD(pool, draft, *output);
    }
}
