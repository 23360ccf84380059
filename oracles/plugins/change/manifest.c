#include "manifest.h"

#include "base/text/text.h"
#include "verifiers/formats/rpm_header.h"

#include <ctype.h>
#include <string.h>

enum {
    RPM_REQUIRES = 1049,
    RPM_RECOMMENDS = 5046
};

static const struct {
    const char *name;
    uint32_t body_tag;
    uint32_t interpreter_tag;
} scriptlets[] = {
    {"%pre", 1023, 1085},          {"%post", 1024, 1086},
    {"%preun", 1025, 1087},        {"%postun", 1026, 1088},
    {"%verifyscript", 1079, 1091}, {"%trigger", 1065, 1092},
    {"%pretrans", 1151, 1153},     {"%posttrans", 1152, 1154},
    {"%filetrigger", 5066, 5067},  {"%transfiletrigger", 5076, 5077},
    {"%preuntrans", 5103, 5105},   {"%postuntrans", 5104, 5106},
};

static void add_requirements(struct pool *pool, struct texts names, struct pairs *out)
{
    LIST_EACH(name, &names) {
        /* libc.so.6(GLIBC_2.34)(64bit) is one more version of the same library. */
        const char *library = strstr(*name, ".so");
        bool is_library =
            library && library < *name + strcspn(*name, "(") && strchr(".(", library[3]);
        size_t length = is_library ? (size_t)(library - *name) + strlen(".so") : strlen(*name);
        if (!text_starts_with(*name, "rpmlib(")) {
            LIST_ADD(pool, out, (struct pair){pool_bytes(pool, *name, length), ""});
        }
    }
}

static void read_rpm(struct pool *pool, const struct buffer *header, struct manifest *out)
{
    for (size_t i = 0; i < COUNT_OF(scriptlets); i++) {
        struct texts parts = rpm_header_texts(pool, header, scriptlets[i].interpreter_tag);
        struct texts bodies = rpm_header_texts(pool, header, scriptlets[i].body_tag);
        LIST_EACH(body, &bodies) {
            LIST_ADD(pool, &parts, *body);
        }
        if (parts.count > 0) {
            LIST_ADD(pool, &out->scripts,
                     (struct pair){scriptlets[i].name, texts_join(pool, &parts, " ")});
        }
    }
    add_requirements(pool, rpm_header_texts(pool, header, RPM_REQUIRES), &out->dependencies);
    add_requirements(pool, rpm_header_texts(pool, header, RPM_RECOMMENDS), &out->dependencies);
}

/* Build tools differ on how they spell Typing_Extensions, and pip does not care. */
static void fold_python_names(struct pool *pool, struct pairs *dependencies)
{
    LIST_EACH(dependency, dependencies) {
        char *name = pool_text(pool, dependency->key);
        for (char *at = name; *at; at++) {
            *at = (char)(strchr("_.", *at) ? '-' : tolower((uint8_t)*at));
        }
        dependency->key = name;
    }
}

bool manifest_read(struct pool *pool, const struct item *item, struct manifest *out)
{
    AUTO_BUFFER text = {0};
    const char *path = item->path;
    *out = (struct manifest){0};
    if (item->is_archive && rpm_read_header(item->bytes, RPM_DESCRIPTION, &text)) {
        read_rpm(pool, &text, out);
        return true;
    }
    if (!notable_is_manifest(path)) {
        /* Those of gems, NuGet, Alpine, Arch and snaps. Nothing here knows their syntax. */
        return !path_ends_like(path, "@(*.gem!/metadata.gz|*.nuspec|.PKGINFO|meta/snap.yaml)");
    }
    bool ok = item_read_text(item, &text) &&
              notable_read(pool, path, &text, HIGHLIGHT_INSTALL_SCRIPT, &out->scripts) &&
              notable_read(pool, path, &text, HIGHLIGHT_EXECUTABLE, &out->commands) &&
              notable_read(pool, path, &text, HIGHLIGHT_DEPENDENCY, &out->dependencies);
    if (path_ends_like(path, "@(METADATA|PKG-INFO|*.txt|pyproject.toml)")) {
        fold_python_names(pool, &out->dependencies);
    }
    return ok;
}

const char *requirement_without_versions(struct pool *pool, const char *requirement)
{
    struct texts words = {0};
    bool is_past_version = false;
    if (strchr(requirement, '/') || strstr(requirement, "npm:")) {
        return requirement;
    }
    char *copy = pool_text(pool, requirement);
    const char *condition = copy + strcspn(copy, ";") + 1;
    for (char *rest = copy, *word = NULL;
         (word = strsep(&rest, " \t\r\n<>=!~^*|&,.;:+-()[]{}'\""));) {
        /* After a version, such a word names a build. Before one, it is a tag or an extra. */
        bool may_name_build =
            strpbrk(word, "0123456789") ||
            text_is_one_of(word, "alpha beta rc pre dev post next final snapshot dfsg");
        is_past_version =
            (is_past_version && word != condition) || isdigit((uint8_t)word[word[0] == 'v']);
        if (word[0] && !(is_past_version && may_name_build) && !text_is_one_of(word, "x version")) {
            LIST_ADD(pool, &words, word);
        }
    }
    return texts_join(pool, &words, " ");
}
