/* The package oracle: a package agrees with its own manifests, and is the one that was expected. */
#include "package.h"

#include <locale.h>
#include <unistd.h>

static const holdgate_option options[] = {
    {"name", 0, "the name that the package must have"},
    {"version", 0, "the version that it must have, such as ${version}"},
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
                              "it cannot be read as a wheel, sdist, npm tarball or deb: %s",
                              contents->problem);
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

static void check_expected(const struct package *package, const char *option, normalizer *normalize,
                           const char *actual)
{
    const char *expected = holdgate_text(package->call->config, option, NULL);
    call_note(package->call, package->file, option, "%s", actual);
    if (expected && !are_same(normalize, expected, actual)) {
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
    check_expected(package, "name", ecosystem->name, name);
    check_expected(package, "version", ecosystem->version, version);
    return true;
}

static bool is_deb(int fd)
{
    static const char start[] = "!<arch>\ndebian-binary";
    char head[sizeof(start)] = "";
    return pread(fd, head, sizeof(head) - 1, 0) > 0 && strcmp(head, start) == 0;
}

static bool has_at_root(const struct contents *contents, const char *root, const char *name)
{
    OWNED char *path = format_text("%s%s", root ? root : "", name);
    return root && contents_find(contents, path);
}

static void check_tarball(const struct package *package)
{
    CLEANUP(contents_free) struct contents contents = {0};
    contents_read(package->fd, NULL, &contents);
    if (!package_is_readable(package, &contents)) {
        return;
    }
    OWNED char *root = contents_root(&contents);
    const char *name = package->file->name;
    bool is_python = has_at_root(&contents, root, "PKG-INFO");
    /* A source archive may have a package.json too, but is named as npm never names its own. */
    bool is_npm = has_at_root(&contents, root, "package.json") && !contents.is_zip &&
                  !text_ends_with(name, ".zip") &&
                  (strcmp(root, "package/") == 0 || (!is_python && text_ends_with(name, ".tgz")));
    if (is_npm) {
        npm_check(package, &contents, root);
    } else if (is_python) {
        sdist_check(package, &contents, root);
    } else {
        package_report(package, HOLDGATE_UNKNOWN, "unrecognised",
                       "it is not a wheel or a deb, and has no single folder with the PKG-INFO of "
                       "an sdist or the package.json of an npm tarball");
    }
}

/* Each fault is a finding, and a finding outranks the PASS returned here. */
static holdgate_verdict check(const holdgate_call *call)
{
    /* In the C locale libarchive drops every name that is not ASCII. */
    setlocale(LC_CTYPE, "C.UTF-8");
    for (size_t i = 0; i < call->subjects->count; i++) {
        const holdgate_file *file = call->subjects->items[i];
        CLEANUP(close_descriptor) int fd = call_open(call, file);
        const struct package package = {call, file, fd};
        if (fd < 0) {
            continue;
        }
        if (text_ends_with(file->name, ".whl")) {
            wheel_check(&package);
        } else if (is_deb(fd)) {
            deb_check(&package);
        } else {
            check_tarball(&package);
        }
    }
    return HOLDGATE_PASS;
}

static holdgate_verdict validate(const holdgate_call *call)
{
    const char *text = NULL;
    return config_text(call, call->config, "name", &text) &&
                   config_text(call, call->config, "version", &text)
               ? HOLDGATE_PASS
               : HOLDGATE_FAIL;
}

HOLDGATE_ORACLE = {
    HOLDGATE_ORACLE_HEAD,
    "package",
    HOLDGATE_VERSION,
    "A wheel, sdist, npm tarball or deb agrees with its manifests",
    check,
    options,
    validate,
};
