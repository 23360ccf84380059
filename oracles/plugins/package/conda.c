/* Conda packages, as .conda or .tar.bz2. */
#include "package.h"

#include <archive_entry.h>

static const struct ecosystem packages = {"conda", copy_text, copy_text};

/* A .conda is a zip of two tars: one for info/, and one for the rest. */
static bool read_parts(const struct package *package, struct contents *info, struct contents *data)
{
    CLEANUP(archive_release) struct archive *archive = must_have(archive_read_new());
    struct archive_entry *entry = NULL;
    archive_read_support_format_zip_seekable(archive);
    int status = archive_read_open_fd(archive, package->fd, 64 * 1024);
    while (status == ARCHIVE_OK &&
           (status = archive_read_next_header(archive, &entry)) == ARCHIVE_OK) {
        const char *name = archive_entry_pathname(entry);
        struct contents *part = !name                             ? NULL
                                : text_starts_with(name, "info-") ? info
                                : text_starts_with(name, "pkg-")  ? data
                                                                  : NULL;
        if (part && part->members) {
            return package_fail(package, "manifest", "it has a second archive, %s", name);
        }
        if (part) {
            contents_read_nested(archive, EVP_sha256(), part);
        }
        if (part && !package_is_readable(package, part)) {
            return false;
        }
    }
    if (status != ARCHIVE_EOF) {
        return package_report(package, HOLDGATE_UNKNOWN, "unreadable", "it is not a whole zip");
    }
    return (info->members && data->members) ||
           package_fail(package, "missing", "it has no %s-*.tar.zst",
                        info->members ? "pkg" : "info");
}

static json_t *load(const struct package *package, const struct contents *info, const char *name)
{
    const char *text = package_manifest(package, info, "info/", name);
    json_error_t error;
    json_t *json = text ? json_loads(text, 0, &error) : NULL;
    if (text && !json) {
        package_fail(package, "manifest", "info/%s, line %d: %s", name, error.line, error.text);
    }
    return json;
}

/* Installers take all three from the file's name. */
static void check_index(const struct package *package, const json_t *index, const char *ending)
{
    const char *name = json_text(index, "name");
    const char *version = json_text(index, "version");
    if (!package_identify(package, &packages, "info/index.json", name, version)) {
        return;
    }
    OWNED char *proper =
        format_text("%s-%s-%s%s", name, version, json_text(index, "build"), ending);
    package_check_file_name(package, "info/index.json", proper);
}

static void check_path(const struct package *package, const struct contents *info,
                       const struct contents *data, const json_t *entry)
{
    const char *path = json_text(entry, "_path");
    const char *sha256 = json_text(entry, "sha256");
    struct member *member = contents_find(data, path);
    member = member ? member : contents_find(info, path);
    if (!member) {
        if (strcmp(json_text(entry, "path_type"), "directory") != 0) {
            package_fail(package, "missing", "paths.json lists %s, which is not there", path);
        }
        return;
    }
    /* A link is listed with the hash of what it leads to, which may lie in another package. */
    bool is_link = member->is_link && strcmp(json_text(entry, "path_type"), "softlink") == 0;
    member->is_listed = is_link || sha256[0];
    if (!is_link && sha256[0] && strcasecmp(sha256, member_hex(member).text) != 0) {
        package_fail(package, "mismatch", "%s does not have the hash that paths.json gives", path);
    }
}

static void check_paths(const struct package *package, const struct contents *info,
                        const struct contents *data)
{
    if (!contents_find(info, "info/paths.json")) {
        package_report(package, HOLDGATE_UNKNOWN, "unlisted",
                       "it has no info/paths.json, and so no hashes of its files");
        return;
    }
    json_auto_t *paths = load(package, info, "paths.json");
    size_t index = 0;
    const json_t *entry = NULL;
    json_array_foreach(json_object_get(paths, "paths"), index, entry) {
        check_path(package, info, data, entry);
    }
    for (size_t i = 0; paths && i < data->count; i++) {
        const struct member *member = &data->members[i];
        if (!member->is_listed && !text_starts_with(member->name, "info/")) {
            package_report(package, HOLDGATE_UNKNOWN, "unlisted", "paths.json has no hash for %s",
                           member->name);
            break;
        }
    }
    call_note(package->call, package->file, "files", "%zu", index);
}

void conda_check_contents(const struct package *package, const struct contents *info,
                          const struct contents *data)
{
    json_auto_t *index = load(package, info, "index.json");
    if (index) {
        check_index(package, index, info == data ? ".tar.bz2" : ".conda");
        check_paths(package, info, data);
    }
}

void conda_check(const struct package *package)
{
    CLEANUP(contents_free) struct contents info = {0};
    CLEANUP(contents_free) struct contents data = {0};
    if (read_parts(package, &info, &data)) {
        conda_check_contents(package, &info, &data);
    }
}
