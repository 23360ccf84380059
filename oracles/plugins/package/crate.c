/* Rust's crates. Cargo rewrites Cargo.toml as it packs, with one plain `key = value` to a line. */
#include "package.h"

static const struct ecosystem crates = {"crate", copy_text, npm_version};

struct crate {
    const struct package *package;
    const struct contents *contents;
    const char *root;
    const char *name;
    const char *version;
    bool has_target;
};

static bool has_file(const struct crate *crate, const char *path)
{
    OWNED char *name = format_text("%s%s", crate->root, without_dot_slash(path));
    return contents_find(crate->contents, name);
}

static void take_value(struct crate *crate, const char *table, const char *key, const char *value)
{
    bool is_package = strcmp(table, "[package]") == 0;
    bool is_target = word_is_among(table, "[lib], [[bin]]") && strcmp(key, "path") == 0;
    crate->has_target |= is_target;
    if (is_package && strcmp(key, "name") == 0) {
        crate->name = value;
    } else if (is_package && strcmp(key, "version") == 0) {
        crate->version = value;
    } else if ((is_target || (is_package && strcmp(key, "build") == 0)) &&
               !has_file(crate, value)) {
        package_fail(crate->package, "entry_point",
                     "Cargo.toml names %s under %s, which is not in the crate", value, table);
    }
}

/* Steps past a text of several lines, such as a description, if one starts at `value`. */
static bool skip_long_text(const char *value, char **rest)
{
    const char *fence = text_starts_with(value, "'''") ? "'''" : "\"\"\"";
    if (!text_starts_with(value, fence)) {
        return false;
    }
    for (const char *line = value + strlen(fence); line && !strstr(line, fence);) {
        line = take_line(rest);
    }
    return true;
}

static void read_manifest(struct crate *crate, char *rest)
{
    const char *table = "";
    for (char *line = NULL; (line = take_line(&rest));) {
        char *value = strstr(line, " = ");
        if (line[0] == '[') {
            table = line;
        } else if (value && !skip_long_text(value + 3, &rest) && value[3] == '"') {
            *value = '\0';
            value += 4;
            take_value(crate, table, line, strsep(&value, "\""));
        }
    }
}

void crate_check(const struct package *package, const struct contents *contents, const char *root)
{
    struct crate crate = {package, contents, root};
    char *manifest = package_manifest(package, contents, root, "Cargo.toml");
    read_manifest(&crate, manifest);
    if (!manifest || !package_identify(package, &crates, "Cargo.toml", crate.name, crate.version)) {
        return;
    }
    OWNED char *proper = format_text("%s-%s.crate", crate.name, crate.version);
    OWNED char *folder = format_text("%s-%s/", crate.name, crate.version);
    OWNED char *programs = format_text("%ssrc/bin/", root);
    package_check_file_name(package, "Cargo.toml", proper);
    if (strcmp(root, folder) != 0) {
        package_fail(package, "file_name", "its folder is %s, and Cargo wants %s", root, folder);
    }
    if (!crate.has_target && !has_file(&crate, "src/lib.rs") && !has_file(&crate, "src/main.rs") &&
        !contents_has_like(contents, programs, ".rs")) {
        package_report(package, HOLDGATE_UNKNOWN, "entry_point", "it has no library or program");
    }
}
