/* npm tarballs: every entry point leads to a file, as Node and TypeScript resolve it. */
#include "package.h"

#include <jansson.h>

static const struct ecosystem tarballs = {"npm", copy_text, npm_version};

static const char *const as_written[] = {"", NULL};
static const char *const as_required[] = {"",          ".js",         ".json",       ".node",
                                          "/index.js", "/index.json", "/index.node", NULL};
static const char *const as_types[] = {"",          ".d.ts", ".ts", ".tsx", "/index.d.ts",
                                       "/index.ts", NULL};

struct tarball {
    const struct package *package;
    const struct contents *contents;
    const char *root;
    holdgate_verdict if_missing;
};

/* The member's name for a path in package.json, without "." and ".." and doubled slashes. */
static char *locate(const struct tarball *tarball, const char *path)
{
    AUTO_BUFFER name = {0};
    size_t root_size = strlen(tarball->root) - 1;
    OWNED char *copy = copy_text(path);
    char *rest = copy;
    buffer_add(&name, tarball->root, root_size);
    for (const char *part = NULL; (part = strsep(&rest, "/\\"));) {
        if (strcmp(part, "..") == 0 && name.size > root_size) {
            buffer_truncate(&name, (size_t)(strrchr(name.bytes, '/') - name.bytes));
        } else if (part[0] && strcmp(part, ".") != 0) {
            buffer_add(&name, "/", 1);
            buffer_add_text(&name, part);
        }
    }
    return copy_text(buffer_text(&name));
}

static bool resolves(const struct tarball *tarball, const char *path, const char *const *endings)
{
    OWNED char *base = locate(tarball, path);
    for (; *endings; endings++) {
        OWNED char *name = format_text("%s%s", base, *endings);
        if (contents_find(tarball->contents, name)) {
            return true;
        }
    }
    return false;
}

static void report_missing(const struct tarball *tarball, holdgate_verdict verdict,
                           const char *field, const char *path)
{
    package_report(tarball->package, verdict, "entry_point",
                   "`%s` in package.json names %s, which is not in the tarball%s", field, path,
                   verdict == HOLDGATE_UNKNOWN ? ", unless its install script makes it" : "");
}

static const char *text_at(const json_t *manifest, const char *key)
{
    const char *text = json_string_value(json_object_get(manifest, key));
    return text && text[0] ? text : NULL;
}

/* Node ignores `main` where there are `exports`, and falls back on index.js. */
static void check_main(const struct tarball *tarball, const json_t *manifest)
{
    const char *path = text_at(manifest, "main");
    const json_t *exports = json_object_get(manifest, "exports");
    if (path && !resolves(tarball, path, as_required)) {
        bool is_spare = (exports && !json_is_null(exports)) || resolves(tarball, ".", as_required);
        report_missing(tarball, is_spare ? HOLDGATE_NOTE : tarball->if_missing, "main", path);
    }
}

static void check_bin(const struct tarball *tarball, json_t *bin)
{
    const char *name = NULL;
    size_t index = 0;
    json_t *item = NULL;
    json_object_foreach(bin, name, item) {
        check_bin(tarball, item);
    }
    json_array_foreach(bin, index, item) {
        check_bin(tarball, item);
    }
    const char *path = json_string_value(bin);
    if (path && path[0] && !resolves(tarball, path, as_written)) {
        report_missing(tarball, tarball->if_missing, "bin", path);
    }
}

/* `typesVersions` redirects the path, differently for each version of TypeScript. */
static void check_types(const struct tarball *tarball, const json_t *manifest)
{
    const char *field = text_at(manifest, "typings") ? "typings" : "types";
    const char *path = text_at(manifest, field);
    if (path && !resolves(tarball, path, as_types)) {
        bool is_spare =
            json_object_get(manifest, "typesVersions") || resolves(tarball, ".", as_types);
        report_missing(tarball, is_spare ? HOLDGATE_NOTE : tarball->if_missing, field, path);
    }
}

/* A pattern or folder names no file in particular, so it may be empty. */
static void check_target(const struct tarball *tarball, const char *target,
                         holdgate_verdict verdict)
{
    OWNED char *start = locate(tarball, target);
    char *end = start;
    strsep(&end, "*");
    if (!text_starts_with(target, "./")) {
        package_report(tarball->package, verdict, "entry_point",
                       "`exports` in package.json names %s, and Node wants it to start with ./",
                       target);
    } else if (end || text_ends_with(target, "/")) {
        if (!contents_has_like(tarball->contents, start, end && !strchr(end, '*') ? end : "")) {
            report_missing(tarball, HOLDGATE_NOTE, "exports", target);
        }
    } else if (!contents_find(tarball->contents, start)) {
        report_missing(tarball, verdict, "exports", target);
    }
}

/* Conditions of a project's own, such as "source", often lead to files that are not published. */
static void check_exports(const struct tarball *tarball, json_t *exports, holdgate_verdict verdict)
{
    const char *key = NULL;
    size_t index = 0;
    json_t *item = NULL;
    json_object_foreach(exports, key, item) {
        bool is_used = key[0] == '.' || word_is_among(key, "node, node-addons, import, require, "
                                                           "module-sync, default, types");
        check_exports(tarball, item, is_used ? verdict : HOLDGATE_NOTE);
    }
    /* Of a list of fallbacks Node takes the first valid one, whether or not its file exists. */
    json_array_foreach(exports, index, item) {
        if (json_is_object(item)) {
            check_exports(tarball, item, verdict);
        } else if (json_is_string(item) && text_starts_with(json_string_value(item), "./")) {
            check_target(tarball, json_string_value(item), verdict);
            break;
        }
    }
    if (json_is_string(exports)) {
        check_target(tarball, json_string_value(exports), verdict);
    }
}

static void check_manifest(struct tarball *tarball, const json_t *manifest)
{
    const json_t *scripts = json_object_get(manifest, "scripts");
    bool builds_itself = text_at(scripts, "preinstall") || text_at(scripts, "install") ||
                         text_at(scripts, "postinstall") ||
                         resolves(tarball, "binding.gyp", as_written);
    tarball->if_missing = builds_itself ? HOLDGATE_UNKNOWN : HOLDGATE_FAIL;
    package_identify(tarball->package, &tarballs, "package.json", text_at(manifest, "name"),
                     text_at(manifest, "version"));
    check_main(tarball, manifest);
    check_bin(tarball, json_object_get(manifest, "bin"));
    check_types(tarball, manifest);
    check_exports(tarball, json_object_get(manifest, "exports"), tarball->if_missing);
}

void npm_check(const struct package *package, const struct contents *contents, const char *root)
{
    const char *text = package_manifest(package, contents, root, "package.json");
    if (!text) {
        return;
    }
    json_error_t error;
    text += text_starts_with(text, "\xef\xbb\xbf") ? 3 : 0;
    json_t *manifest = json_loads(text, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &error);
    if (manifest) {
        check_manifest(&(struct tarball){package, contents, root}, manifest);
    } else {
        /* jansson's other errors are limits of its own, which Node does not have. */
        bool is_invalid = json_error_code(&error) == json_error_invalid_syntax ||
                          json_error_code(&error) == json_error_premature_end_of_input ||
                          json_error_code(&error) == json_error_end_of_input_expected;
        package_report(package, is_invalid ? HOLDGATE_FAIL : HOLDGATE_UNKNOWN, "manifest",
                       "package.json, line %d: %s", error.line, error.text);
    }
    json_decref(manifest);
}
