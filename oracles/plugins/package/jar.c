/* Java's archives: the main class is there, and what the manifest has a digest for matches. */
#include "package.h"

static const struct ecosystem jars = {"jar", copy_text, copy_text};

/* In place. A line that starts with a space goes on with the one before. */
static void unfold(char *text)
{
    char *out = text;
    for (const char *in = text; *in; in++) {
        if (in[0] == '\n' && in[1] == ' ') {
            in++;
        } else if (*in != '\r') {
            *out++ = *in;
        }
    }
    *out = '\0';
}

static char *first_field(const char *manifest, const char *const *names)
{
    char *value = NULL;
    for (; *names && !value; names++) {
        value = field_value(manifest, *names);
    }
    if (value) {
        value[strcspn(value, ";")] = '\0'; /* OSGi's directives */
    }
    return value;
}

static char *property(const char *text, const char *start)
{
    while (*text && !text_starts_with(text, start)) {
        text += strcspn(text, "\n");
        text += *text == '\n';
    }
    text += *text ? strlen(start) : 0;
    return must_have(strndup(text, strcspn(text, "\r\n")));
}

/* A jar that bundles its libraries has their pom.properties too. Its own is the one in its name. */
static bool identify_by_maven(const struct package *package, const struct contents *contents)
{
    for (size_t i = 0; i < contents->count; i++) {
        const struct member *member = &contents->members[i];
        if (!member->manifest.bytes || !text_ends_with(member->name, "/pom.properties")) {
            continue;
        }
        OWNED char *name = property(member->manifest.bytes, "artifactId=");
        OWNED char *version = property(member->manifest.bytes, "version=");
        OWNED char *versioned = format_text("%s-%s", name, version);
        OWNED char *bare = format_text("%s.", name);
        if (text_starts_with(package_file_name(package), versioned) ||
            text_starts_with(package_file_name(package), bare)) {
            package_identify(package, &jars, member->name, name, version);
            return true;
        }
    }
    return false;
}

/* A jar need not say what it is. */
static void identify_by_manifest(const struct package *package, const char *manifest)
{
    static const char *const names[] = {"Implementation-Title", "Bundle-SymbolicName",
                                        "Automatic-Module-Name", NULL};
    static const char *const versions[] = {"Implementation-Version", "Bundle-Version", NULL};
    OWNED char *name = first_field(manifest, names);
    OWNED char *version = first_field(manifest, versions);
    call_note(package->call, package->file, "kind", "%s", jars.kind);
    package_expect(package, "name", jars.name, name);
    package_expect(package, "version", jars.version, version);
}

static void check_main_class(const struct package *package, const struct contents *contents,
                             const char *manifest)
{
    OWNED char *name = field_value(manifest, "Main-Class");
    OWNED char *class_path = field_value(manifest, "Class-Path");
    if (!name) {
        return;
    }
    OWNED char *path = format_text("/%s.class", name);
    for (char *dot = NULL; (dot = memchr(path, '.', strlen(name) + 1));) {
        *dot = '/';
    }
    if (!contents_find(contents, path + 1) &&
        !contents_has_like(contents, "META-INF/versions/", path)) {
        package_report(package, class_path ? HOLDGATE_NOTE : HOLDGATE_FAIL, "entry_point",
                       "Main-Class names %s, which is not in the jar", name);
    }
}

static void check_section(const struct package *package, const struct contents *contents,
                          const char *section)
{
    OWNED char *name = field_value(section, "Name");
    OWNED char *digest = field_value(section, "SHA-256-Digest");
    const struct member *member = name && digest ? contents_find(contents, name) : NULL;
    unsigned char actual[2 * EVP_MAX_MD_SIZE] = "";
    if (member) {
        EVP_EncodeBlock(actual, member->digest, (int)member->digest_size);
    }
    if (name && digest && strcmp(digest, (char *)actual) != 0) {
        package_fail(package, member ? "mismatch" : "missing", "%s %s", name,
                     member ? "does not have the hash that the manifest gives"
                            : "is in the manifest, and not in the jar");
    }
}

void jar_check(const struct package *package)
{
    CLEANUP(contents_free) struct contents contents = {0};
    contents_read(package->fd, EVP_sha256(), &contents);
    if (!package_is_readable(package, &contents)) {
        return;
    }
    if (!contents.is_zip || !contents_find(&contents, "META-INF/MANIFEST.MF")) {
        package_report(package, HOLDGATE_UNKNOWN, "unrecognised",
                       "it is not a zip with a META-INF/MANIFEST.MF");
        return;
    }
    char *manifest = package_manifest(package, &contents, "META-INF/", "MANIFEST.MF");
    if (!manifest) {
        return;
    }
    unfold(manifest);
    if (!identify_by_maven(package, &contents)) {
        identify_by_manifest(package, manifest);
    }
    check_main_class(package, &contents, manifest);
    for (const char *gap = manifest; (gap = strstr(gap, "\n\n")); gap++) {
        check_section(package, &contents, gap + 2);
    }
    call_note(package->call, package->file, "files", "%zu", contents.count);
}
