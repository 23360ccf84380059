/* Wheels and sdists. */
#include "package.h"

#include <inttypes.h>
#include <stdlib.h>

static const struct ecosystem wheels = {"wheel", python_name, python_version};
static const struct ecosystem sdists = {"sdist", python_name, python_version};

struct record_row {
    char *path;
    char *hash; /* "algorithm=digest", or empty */
    char *size;
};

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Whether `label` is NAME-VERSION. Either part may hold dashes in an old sdist. */
static bool label_fits(const char *label, const char *name, const char *version)
{
    OWNED char *copy = copy_text(label);
    for (char *dash = strchr(copy, '-'); dash; dash = strchr(dash + 1, '-')) {
        *dash = '\0';
        if (are_same(python_name, copy, name) && (are_same(python_version, dash + 1, version) ||
                                                  are_same(python_name, dash + 1, version))) {
            return true;
        }
        *dash = '-';
    }
    return false;
}

/* Installers go by the file's name and the folder's, so both must say what the metadata says. */
static void check_metadata(const struct package *package, const struct ecosystem *ecosystem,
                           const char *metadata, const char *file_label, const char *folder_label)
{
    const char *manifest = ecosystem == &wheels ? "METADATA" : "PKG-INFO";
    OWNED char *name = field_value(metadata, "Name");
    OWNED char *version = field_value(metadata, "Version");
    OWNED char *format = field_value(metadata, "Metadata-Version");
    if (!package_identify(package, ecosystem, manifest, name, version)) {
        return;
    }
    if (!format) {
        package_fail(package, "manifest", "%s gives no Metadata-Version", manifest);
    }
    if (!label_fits(file_label, name, version)) {
        package_fail(package, "file_name", "its file name says %s, but %s says %s %s", file_label,
                     manifest, name, version);
    }
    if (!label_fits(folder_label, name, version)) {
        package_fail(package, "manifest", "its folder says %s, but %s says %s %s", folder_label,
                     manifest, name, version);
    }
}

void sdist_check(const struct package *package, const struct contents *contents, const char *root)
{
    const char *metadata = package_manifest(package, contents, root, "PKG-INFO");
    OWNED char *folder_label = must_have(strndup(root, strlen(root) - 1));
    OWNED char *file_label = copy_text(base_name(package->file->name));
    for (char *dot = NULL; (dot = strrchr(file_label, '.')) &&
                           word_is_among(dot + 1, "tar, gz, tgz, bz2, xz, zst, zip");) {
        *dot = '\0';
    }
    if (metadata) {
        check_metadata(package, &sdists, metadata, file_label, folder_label);
    }
    OWNED char *project = format_text("%spyproject.toml", root);
    OWNED char *setup = format_text("%ssetup.py", root);
    if (!contents_find(contents, project) && !contents_find(contents, setup)) {
        package_fail(package, "missing", "it has neither pyproject.toml nor setup.py to build by");
    }
}

static char *cut_last_cell(char *line)
{
    char *comma = strrchr(line, ',');
    if (comma) {
        *comma++ = '\0';
    }
    return comma;
}

static char *unquote(char *cell)
{
    if (cell[0] == '"') {
        char *out = cell;
        for (const char *in = cell + 1; *in && (*in != '"' || *++in == '"'); in++) {
            *out++ = *in;
        }
        *out = '\0';
    }
    return cell;
}

/* Only the path can hold a comma, so a row is cut from its end. */
static bool parse_row(char *line, struct record_row *out)
{
    char *size = cut_last_cell(line);
    char *hash = cut_last_cell(line);
    if (!size || !hash) {
        return false;
    }
    *out = (struct record_row){unquote(line), unquote(hash), unquote(size)};
    for (char *slash = line; (slash = strchr(slash, '\\'));) {
        *slash = '/';
    }
    return true;
}

/* The format asks for URL-safe base64 without padding, and some builders write near misses. */
static bool has_digest(const struct member *member, const char *written)
{
    unsigned char base64[2 * EVP_MAX_MD_SIZE];
    EVP_EncodeBlock(base64, member->digest, (int)member->digest_size);
    size_t length = strcspn((const char *)base64, "=");
    bool is_same = strcspn(written, "=") == length;
    for (size_t i = 0; is_same && i < length; i++) {
        is_same = base64[i] == (written[i] == '-' ? '+' : written[i] == '_' ? '/' : written[i]);
    }
    return is_same || strcasecmp(written, member_hex(member).text) == 0;
}

/* RECORD cannot hold its own hash, nor that of a signature over it. */
static bool needs_no_hash(const char *path, const char *folder)
{
    return text_starts_with(path, folder) &&
           word_is_among(path + strlen(folder), "RECORD, RECORD.jws, RECORD.p7s");
}

static void check_row(const struct package *package, const struct contents *contents,
                      const char *algorithm, struct record_row row)
{
    struct member *member = contents_find(contents, without_dot_slash(row.path));
    if (!member) {
        package_fail(package, "missing", "RECORD lists %s, which is not there", row.path);
        return;
    }
    member->is_listed = true;
    char *digest = row.hash;
    const char *used = strsep(&digest, "=");
    char *end = NULL;
    if (!digest || word_is_among(used, "md5, sha1")) {
        package_fail(package, "manifest", "RECORD has no SHA-256 or better for %s", row.path);
    } else if (strcmp(used, algorithm) != 0) {
        package_report(package, HOLDGATE_UNKNOWN, "unreadable",
                       "RECORD hashes %s with %s, and only %s was computed", row.path, used,
                       algorithm);
    } else if (!has_digest(member, digest)) {
        package_fail(package, "mismatch", "%s does not have the hash that RECORD gives", row.path);
    } else if (row.size[0] && (strtoull(row.size, &end, 10) != member->size || *end)) {
        package_fail(package, "mismatch", "%s has %" PRIu64 " bytes, and RECORD says %s", row.path,
                     member->size, row.size);
    }
}

static void check_record(const struct package *package, const struct contents *contents,
                         const char *folder, const char *algorithm)
{
    char *rest = package_manifest(package, contents, folder, "RECORD");
    size_t number = 1;
    if (!rest) {
        return;
    }
    for (char *line = NULL; (line = take_line(&rest)); number++) {
        struct record_row row;
        if (!line[0]) {
            continue;
        }
        if (!parse_row(line, &row)) {
            package_fail(package, "manifest", "line %zu of RECORD is not path,hash,size", number);
        } else if (!text_ends_with(row.path, "/") && !needs_no_hash(row.path, folder)) {
            check_row(package, contents, algorithm, row);
        }
    }
    for (size_t i = 0; i < contents->count; i++) {
        const struct member *member = &contents->members[i];
        if (!member->is_listed && !needs_no_hash(member->name, folder)) {
            package_fail(package, "unlisted", "%s is not listed in RECORD", member->name);
        }
    }
    call_note(package->call, package->file, "files", "%zu", contents->count);
}

/* With its slash, for the caller to free; or NULL after a finding. */
static char *find_dist_info(const struct package *package, const struct contents *contents)
{
    char *found = NULL;
    for (size_t i = 0; i < contents->count; i++) {
        const char *name = contents->members[i].name;
        OWNED char *folder = must_have(strndup(name, strcspn(name, "/") + 1));
        if (!text_ends_with(folder, ".dist-info/") || (found && strcmp(found, folder) == 0)) {
            continue;
        }
        if (found) {
            package_fail(package, "manifest", "it has both %s and %s", found, folder);
            free(found);
            return NULL;
        }
        found = copy_text(folder);
    }
    if (!found) {
        package_fail(package, "missing", "it has no .dist-info folder");
    }
    return found;
}

/* NAME-VERSION[-BUILD]-PYTHON-ABI-PLATFORM.whl */
static void check_wheel_metadata(const struct package *package, const struct contents *contents,
                                 const char *folder)
{
    OWNED char *file_label = copy_text(base_name(package->file->name));
    OWNED char *folder_label = must_have(strndup(folder, strlen(folder) - strlen(".dist-info/")));
    size_t dashes = 0;
    for (char *at = file_label; *at; at++) {
        if (*at == '-' && ++dashes == 2) {
            *at = '\0';
        }
    }
    if (dashes != 4 && dashes != 5) {
        package_fail(package, "file_name", "it is not named NAME-VERSION-PYTHON-ABI-PLATFORM.whl");
    }
    const char *metadata = package_manifest(package, contents, folder, "METADATA");
    if (metadata) {
        check_metadata(package, &wheels, metadata, file_label, folder_label);
    }
    const char *wheel = package_manifest(package, contents, folder, "WHEEL");
    OWNED char *format = wheel ? field_value(wheel, "Wheel-Version") : NULL;
    if (wheel && !format) {
        package_fail(package, "manifest", "WHEEL gives no Wheel-Version");
    }
}

static const char *algorithm_of(const struct contents *contents, const char *folder)
{
    OWNED char *path = format_text("%sRECORD", folder);
    const struct member *record = contents_find(contents, path);
    const char *text = record && record->manifest.bytes ? record->manifest.bytes : "";
    return strstr(text, ",sha512=") ? "sha512" : strstr(text, ",sha384=") ? "sha384" : "sha256";
}

void wheel_check(const struct package *package)
{
    CLEANUP(contents_free) struct contents contents = {0};
    contents_read(package->fd, EVP_sha256(), &contents);
    OWNED char *folder =
        package_is_readable(package, &contents) ? find_dist_info(package, &contents) : NULL;
    if (!folder) {
        return;
    }
    if (!contents.is_zip) {
        package_fail(package, "format", "it is a tar archive, and a wheel must be a zip");
    }
    const char *algorithm = algorithm_of(&contents, folder);
    if (strcmp(algorithm, "sha256") != 0) {
        contents_free(&contents);
        contents_read(package->fd, EVP_get_digestbyname(algorithm), &contents);
    }
    if (package_is_readable(package, &contents)) {
        check_wheel_metadata(package, &contents, folder);
        check_record(package, &contents, folder, algorithm);
    }
}
