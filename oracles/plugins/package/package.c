/* The package oracle: a package agrees with its own manifests, and is the one that was expected. */
#include "package.h"

#include <locale.h>
#include <unistd.h>

static const holdgate_option options[] = {
    {"name", 0, "the name that the package must have"},
    {"version", 0, "the version that it must have, such as ${version}"},
    {"platform", 0, "the platforms that an image must have, such as linux/amd64"},
    {"user", 0, "the user that an image must run as"},
    {"labels", 0, "a map of the labels that an image must have"},
    {0},
};

bool package_report(const struct package *package, holdgate_verdict verdict, const char *rule,
                    const char *format, ...)
{
    char message[2048];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof(message), format, args);
    va_end(args);
    package->call->add_finding(package->call, verdict, rule, package->file, 0, message);
    return false;
}

bool package_is_readable(const struct package *package, const struct contents *contents)
{
    if (contents->problem[0]) {
        return package_report(package, HOLDGATE_UNKNOWN, "unreadable",
                              "it cannot be read as a package: %s", contents->problem);
    }
    return !contents->has_twins || package_report(package, HOLDGATE_UNKNOWN, "unreadable",
                                                  "it holds two different files under one name");
}

char *package_manifest(const struct package *package, const struct contents *contents,
                       const char *folder, const char *name)
{
    OWNED char *path = format_text("%s%s", folder, name);
    const struct member *member = contents_find(contents, path);
    if (!member) {
        package_fail(package, "missing", "it has no %s", path);
    } else if (!member->manifest.bytes) {
        package_report(package, HOLDGATE_UNKNOWN, "unreadable", "%s is a link, or is over 64 MiB",
                       path);
    }
    return member ? member->manifest.bytes : NULL;
}

const char *json_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

const char *package_file_name(const struct package *package)
{
    const char *slash = strrchr(package->file->name, '/');
    return slash ? slash + 1 : package->file->name;
}

void package_check_file_name(const struct package *package, const char *manifest,
                             const char *proper)
{
    if (strcmp(package_file_name(package), proper) != 0) {
        package_fail(package, "file_name", "by its %s it must be named %s", manifest, proper);
    }
}

void package_expect(const struct package *package, const char *option, normalizer *normalize,
                    const char *actual)
{
    const char *expected = holdgate_text(package->call->config, option, NULL);
    if (actual) {
        call_note(package->call, package->file, option, "%s", actual);
    }
    if (expected && !actual) {
        package_report(package, HOLDGATE_UNKNOWN, option, "it does not state its %s", option);
    } else if (expected && !are_same(normalize, expected, actual)) {
        package_fail(package, option, "its %s is %s, not %s", option, actual, expected);
    }
}

bool package_identify(const struct package *package, const struct ecosystem *ecosystem,
                      const char *manifest, const char *name, const char *version)
{
    call_note(package->call, package->file, "kind", "%s", ecosystem->kind);
    if (!name || !name[0] || !version || !version[0]) {
        package_fail(package, "manifest", "%s gives no %s", manifest,
                     name && name[0] ? "version" : "name");
        return false;
    }
    package_expect(package, "name", ecosystem->name, name);
    package_expect(package, "version", ecosystem->version, version);
    return true;
}

static bool starts_with(int fd, const char *start)
{
    char head[32] = "";
    return pread(fd, head, strlen(start), 0) > 0 && strcmp(head, start) == 0;
}

static bool has_at_root(const struct contents *contents, const char *root, const char *name)
{
    OWNED char *path = format_text("%s%s", root ? root : "", name);
    return root && contents_find(contents, path);
}

static bool is_image(const struct contents *contents)
{
    return !contents->is_zip &&
           (contents_find(contents, "oci-layout") || contents_find(contents, "manifest.json"));
}

/* Returns whether it was an image. */
static bool check_tarball(const struct package *package)
{
    const char *name = package->file->name;
    bool may_be_conda = text_ends_with(name, ".tar.bz2");
    CLEANUP(contents_free) struct contents contents = {0};
    contents_read(package->fd, may_be_conda ? EVP_sha256() : NULL, &contents);
    if (!package_is_readable(package, &contents)) {
        return false;
    }
    OWNED char *root = contents_root(&contents);
    bool is_python = has_at_root(&contents, root, "PKG-INFO");
    /* A source archive may have a package.json too, but is named as npm never names its own. */
    bool is_npm = has_at_root(&contents, root, "package.json") && !contents.is_zip &&
                  !text_ends_with(name, ".zip") &&
                  (strcmp(root, "package/") == 0 || (!is_python && text_ends_with(name, ".tgz")));
    if (may_be_conda && contents_find(&contents, "info/index.json")) {
        conda_check_contents(package, &contents, &contents);
    } else if (is_image(&contents)) {
        image_check(package, NULL);
        return true;
    } else if (root && text_ends_with(name, ".crate")) {
        crate_check(package, &contents, root);
    } else if (is_npm) {
        npm_check(package, &contents, root);
    } else if (is_python) {
        sdist_check(package, &contents, root);
    } else {
        package_report(package, HOLDGATE_UNKNOWN, "unrecognised",
                       "it is no wheel, deb, rpm, jar, crate, conda package or image, and has no "
                       "single folder with "
                       "the PKG-INFO of an sdist or the package.json of an npm tarball");
    }
    return false;
}

/* Returns whether it was an image. */
static bool check_file(const struct package *package)
{
    const char *name = package->file->name;
    const char *dot = strrchr(name, '.');
    if (text_ends_with(name, ".whl")) {
        wheel_check(package);
    } else if (text_ends_with(name, ".conda")) {
        conda_check(package);
    } else if (dot && word_is_among(dot, ".jar, .war, .ear")) {
        jar_check(package);
    } else if (starts_with(package->fd, "!<arch>\ndebian-binary")) {
        deb_check(package);
    } else if (starts_with(package->fd, "\xed\xab\xee\xdb")) {
        rpm_check(package);
    } else {
        return check_tarball(package);
    }
    return false;
}

static void report_image_options(const struct package *package)
{
    static const char *const names[] = {"platform", "user", "labels"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (holdgate_get(package->call->config, names[i])) {
            package_report(package, HOLDGATE_UNKNOWN, names[i],
                           "`%s` is for container images, and this is not one", names[i]);
        }
    }
}

/* A layout is checked whole, once in a call, and under its index's name if that is a subject. */
static void check_layout(const holdgate_call *call, const holdgate_file *file, const char *folder,
                         json_t *done)
{
    OWNED char *name = format_text("%sindex.json", folder);
    const holdgate_file *index = holdgate_find(call->subjects, name);
    if (!json_object_get(done, folder)) {
        json_object_set_new_nocheck(done, folder, json_true());
        image_check(&(struct package){call, index ? index : file, -1}, folder);
    }
}

/* Each fault is a finding, and a finding outranks the PASS returned here. */
static holdgate_verdict check(const holdgate_call *call)
{
    /* In the C locale libarchive drops every name that is not ASCII. */
    setlocale(LC_CTYPE, "C.UTF-8");
    json_auto_t *layouts = json_object();
    for (size_t i = 0; i < call->subjects->count; i++) {
        const holdgate_file *file = call->subjects->items[i];
        OWNED char *folder = image_folder_of(call, file);
        CLEANUP(close_descriptor) int fd = folder ? -1 : call_open(call, file);
        const struct package package = {call, file, fd};
        if (folder) {
            check_layout(call, file, folder, layouts);
        } else if (fd >= 0 && !check_file(&package)) {
            report_image_options(&package);
        }
    }
    return HOLDGATE_PASS;
}

static bool validate_labels(const holdgate_call *call, const holdgate_value *labels)
{
    bool ok = !labels || labels->kind == HOLDGATE_MAP;
    for (size_t i = 0; ok && labels && i < labels->count; i++) {
        ok = labels->items[i]->text || labels->items[i]->kind == HOLDGATE_NULL;
    }
    return ok || config_refuse(call, "labels must map names to texts, not %s", labels->json);
}

static bool validate_platforms(const holdgate_call *call, const holdgate_value *platforms)
{
    for (size_t i = 0; i < holdgate_count(platforms); i++) {
        const holdgate_value *platform = holdgate_item(platforms, i);
        if (!platform->text || !strchr(platform->text, '/')) {
            return config_refuse(call, "platform must be like linux/amd64, not %s", platform->json);
        }
    }
    return true;
}

static holdgate_verdict validate(const holdgate_call *call)
{
    const char *text = NULL;
    return config_text(call, call->config, "name", &text) &&
                   config_text(call, call->config, "version", &text) &&
                   config_text(call, call->config, "user", &text) &&
                   validate_platforms(call, holdgate_get(call->config, "platform")) &&
                   validate_labels(call, holdgate_get(call->config, "labels"))
               ? HOLDGATE_PASS
               : HOLDGATE_FAIL;
}

HOLDGATE_ORACLE = {
    HOLDGATE_ORACLE_HEAD,
    "package",
    HOLDGATE_VERSION,
    "A package or a container image agrees with its manifests",
    check,
    options,
    validate,
};
