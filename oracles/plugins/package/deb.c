/* Debian's binary packages. */
#include "package.h"

#include <archive_entry.h>

enum {
    MD5_HEX_LENGTH = 32
};

static const struct ecosystem debs = {"deb", copy_text, debian_version};

static bool read_parts(const struct package *package, struct contents *control,
                       struct contents *data)
{
    CLEANUP(archive_release) struct archive *archive = must_have(archive_read_new());
    struct archive_entry *entry = NULL;
    archive_read_support_format_ar(archive);
    int status = archive_read_open_fd(archive, package->fd, 64 * 1024);
    while (status == ARCHIVE_OK &&
           (status = archive_read_next_header(archive, &entry)) == ARCHIVE_OK) {
        const char *name = archive_entry_pathname(entry);
        struct contents *part = !name                                   ? NULL
                                : text_starts_with(name, "control.tar") ? control
                                : text_starts_with(name, "data.tar")    ? data
                                                                        : NULL;
        if (part && part->members) {
            return package_fail(package, "manifest", "it has a second %s", name);
        }
        if (part) {
            contents_read_nested(archive, EVP_md5(), part);
        }
        if (part && !package_is_readable(package, part)) {
            return false;
        }
    }
    return (control->members && data->members) ||
           package_fail(package, "missing", "it has no %s.tar",
                        control->members ? "data" : "control");
}

static void check_control(const struct package *package, const char *control)
{
    OWNED char *name = field_value(control, "Package");
    OWNED char *version = field_value(control, "Version");
    OWNED char *architecture = field_value(control, "Architecture");
    package_identify(package, &debs, "control", name, version);
    if (!architecture) {
        package_fail(package, "manifest", "control gives no Architecture");
    }
}

static void check_sum(const struct package *package, const struct contents *data, const char *line)
{
    if (strspn(line, "0123456789abcdefABCDEF") != MD5_HEX_LENGTH || line[MD5_HEX_LENGTH] != ' ') {
        package_fail(package, "manifest", "md5sums has the line \"%.200s\"", line);
        return;
    }
    const char *path = line + MD5_HEX_LENGTH;
    path = without_dot_slash(path + strspn(path, " */"));
    struct member *member = contents_find(data, path);
    if (!member) {
        package_fail(package, "missing", "md5sums lists %s, which is not there", path);
        return;
    }
    member->is_listed = true;
    if (strncasecmp(line, member_hex(member).text, MD5_HEX_LENGTH) != 0) {
        package_fail(package, "mismatch", "%s does not have the hash that md5sums gives", path);
    }
}

/* dpkg hashes configuration files itself, so md5sums leaves them out. */
static void excuse_conffiles(const struct contents *control, const struct contents *data)
{
    const struct member *list = contents_find(control, "conffiles");
    char *rest = list ? list->manifest.bytes : NULL;
    for (const char *line = NULL; (line = take_line(&rest));) {
        struct member *member = line[0] == '/' ? contents_find(data, line + 1) : NULL;
        if (member) {
            member->is_listed = true;
        }
    }
}

/* md5sums is optional and may be partial, so what it leaves out is unchecked but not wrong. */
static void report_unlisted(const struct package *package, const struct contents *data)
{
    const char *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < data->count; i++) {
        const struct member *member = &data->members[i];
        if (!member->is_listed && !member->is_link) {
            first = first ? first : member->name;
            count++;
        }
    }
    if (first) {
        package_report(package, HOLDGATE_UNKNOWN, "unlisted",
                       "md5sums has no hash for %zu of its files, such as %s; dh_md5sums adds them",
                       count, first);
    }
}

void deb_check(const struct package *package)
{
    CLEANUP(contents_free) struct contents control = {0};
    CLEANUP(contents_free) struct contents data = {0};
    if (!read_parts(package, &control, &data)) {
        return;
    }
    const char *fields = package_manifest(package, &control, "", "control");
    if (fields) {
        check_control(package, fields + strspn(fields, "\n"));
    }
    const struct member *sums = contents_find(&control, "md5sums");
    char *rest = sums ? sums->manifest.bytes : NULL;
    for (const char *line = NULL; (line = take_line(&rest));) {
        if (line[0]) {
            check_sum(package, &data, line);
        }
    }
    excuse_conffiles(&control, &data);
    report_unlisted(package, &data);
    call_note(package->call, package->file, "files", "%zu", data.count);
}
