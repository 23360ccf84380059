#include "verifiers/tree/package.h"

#include "base/text/path.h"
#include "base/text/text.h"

#include <fnmatch.h>
#include <string.h>

/* The first that fits applies. Documents lead, so that none can pass for a package of code. */
static const struct shape {
    enum package package;
    enum container container;
    const char *needs[2];
    bool has_one_folder; /* everything lies under a single top folder */
} shapes[] = {
    {PACKAGE_OFFICE, CONTAINER_ZIP, {"\\[Content_Types\\].xml"}},
    {PACKAGE_OPEN_DOCUMENT, CONTAINER_ZIP, {"mimetype", "META-INF/manifest.xml"}},
    {PACKAGE_WHEEL, CONTAINER_ZIP, {"*.dist-info/WHEEL", "*.dist-info/METADATA"}},
    {PACKAGE_JAR, CONTAINER_ZIP, {"META-INF/MANIFEST.MF"}},
    {PACKAGE_JAR, CONTAINER_ZIP, {"classes/module-info.class"}},
    {PACKAGE_CONDA, CONTAINER_ZIP, {"metadata.json", "pkg-*.tar.zst"}},
    {PACKAGE_SDIST, CONTAINER_ZIP, {"*/PKG-INFO"}, true},
    {PACKAGE_DEB, CONTAINER_AR, {"debian-binary", "data.tar*"}},
    {PACKAGE_RPM, CONTAINER_RPM, {NULL}},
    {PACKAGE_SNAP, CONTAINER_SQUASHFS, {"meta/snap.yaml"}},
    {PACKAGE_APPIMAGE, CONTAINER_SQUASHFS, {"AppRun"}},
    {PACKAGE_CONDA, CONTAINER_TAR, {"info/index.json"}},
    {PACKAGE_SDIST, CONTAINER_TAR, {"*/PKG-INFO"}, true},
    {PACKAGE_CRATE, CONTAINER_TAR, {"*/Cargo.toml"}, true},
    {PACKAGE_NPM, CONTAINER_TAR, {"*/package.json"}, true},
};

static const char *plain_name(const struct member *member)
{
    return member->name + (text_starts_with(member->name, "./") ? 2 : 0);
}

static bool is_like(const struct member *member, const char *pattern)
{
    return (member->kind == MEMBER_FILE || member->kind == MEMBER_SYMLINK) &&
           fnmatch(pattern, plain_name(member), FNM_PATHNAME | FNM_CASEFOLD) == 0;
}

static bool has_member(const struct members *members, const char *pattern)
{
    LIST_EACH(member, members) {
        if (pattern && is_like(member, pattern)) {
            return true;
        }
    }
    return !pattern;
}

static bool has_one_folder(const struct members *members)
{
    const char *first = NULL;
    LIST_EACH(member, members) {
        if (member->kind == MEMBER_FILE) {
            first = first ? first : plain_name(member);
            if (strncmp(first, plain_name(member), strcspn(first, "/") + 1) != 0) {
                return false;
            }
        }
    }
    return true;
}

static bool has_layer(const struct members *members)
{
    LIST_EACH(member, members) {
        if (member->place == PLACE_LAYER) {
            return true;
        }
    }
    return false;
}

enum package package_recognise(enum container container, const struct members *members)
{
    if (container == CONTAINER_TAR && has_layer(members)) {
        return PACKAGE_IMAGE;
    }
    for (const struct shape *shape = shapes; shape < shapes + COUNT_OF(shapes); shape++) {
        if (shape->container == container && has_member(members, shape->needs[0]) &&
            has_member(members, shape->needs[1]) &&
            (!shape->has_one_folder || has_one_folder(members))) {
            return shape->package;
        }
    }
    return PACKAGE_NONE;
}

bool package_has_root_image_at(enum package package, const struct member *member)
{
    switch (package) {
    case PACKAGE_DEB:
        return is_like(member, "data.tar*");
    case PACKAGE_RPM:
        return member->kind == MEMBER_LAYER;
    default:
        return member->place == PLACE_LAYER;
    }
}

/* A static library holds objects by their base names. A fat jar has each library's licence. */
bool package_may_repeat(enum container container, enum package package, const char *name)
{
    static const char papers[] =
        "@(licen[cs]e|notice|copying|copyright|dependencies|readme|authors)"
        "*([-_0-9a-z])?(.txt|.md)";
    return package == PACKAGE_JAR
               ? !strstr(name, "/services/") &&
                     fnmatch(papers, path_base(name), FNM_EXTMATCH | FNM_CASEFOLD) == 0
               : container == CONTAINER_AR && package == PACKAGE_NONE;
}

bool package_is_fixture_at(const char *name)
{
    AUTO_POOL pool = {0};
    char *rest = pool_text(&pool, name);
    while (strchr(rest, '/')) {
        if (text_is_one_of(strsep(&rest, "/"), "test tests __tests__ testdata fixtures examples")) {
            return true;
        }
    }
    return false;
}
