#include "verifiers/tree/installed.h"

#include "base/data/map.h"
#include "base/text/text.h"
#include "verifiers/tree/package.h"

#include <fnmatch.h>
#include <string.h>

/* Operators keep their own files in these, even on a system that a package manager installed. */
#define SYSTEM "@(bin|etc|lib*|sbin|usr)/!(local/*|src/*)"
#define DIGEST "?(sha256:)????????????????????????????????+([0-9a-f])"
#define LAYERS "@(blobs/*/" DIGEST "|" DIGEST "?(.tar*)|*/layer.tar)"

/*
 * A file that a tool leaves in the folder that it fills, and what else in that folder is its work.
 */
static const struct marker {
    const char *last; /* how the marker's name ends, which rules out most names cheaply */
    const char *pattern;
    const char *covers;
    enum place place;
    bool is_system;
} markers[] = {
    {"/RECORD", "*.dist-info/RECORD", "*", PLACE_INSTALLED},
    {"/package.json", "node_modules/*/package.json", "node_modules/*", PLACE_INSTALLED},
    {"/package.json", "node_modules/@*/*/package.json", "node_modules/*", PLACE_INSTALLED},
    {".package-lock.json", ".package-lock.json", "*", PLACE_INSTALLED},
    {".modules.yaml", ".modules.yaml", "*", PLACE_INSTALLED},
    {".yarn-integrity", ".yarn-integrity", "*", PLACE_INSTALLED},
    {".json", "conda-meta/*.json", "*", PLACE_INSTALLED},
    {"/status", "var/lib/dpkg/status", SYSTEM, PLACE_INSTALLED, true},
    {"/installed", "lib/apk/db/installed", SYSTEM, PLACE_INSTALLED, true},
    {"/rpmdb.sqlite", "var/lib/rpm/rpmdb.sqlite", SYSTEM, PLACE_INSTALLED, true},
    {"/rpmdb.sqlite", "usr/lib/sysimage/rpm/rpmdb.sqlite", SYSTEM, PLACE_INSTALLED, true},
    {"oci-layout", "oci-layout", LAYERS, PLACE_LAYER},
    {"manifest.json", "manifest.json", LAYERS, PLACE_LAYER},
};

/* The folders that were marked, each with its final slash, and for each a bit for each marker. */
struct roots {
    struct pool pool;
    struct map markers_in;
};

/* The length of the folder in which the name is this marker, or -1. */
static ptrdiff_t root_of(const char *name, const struct marker *marker)
{
    if (!text_ends_with(name, marker->last)) {
        return -1;
    }
    size_t depth = 0;
    for (const char *at = marker->pattern; (at = strchr(at, '/')); at++) {
        depth++;
    }
    const char *rest = name + strlen(name);
    while (rest > name && (rest[-1] != '/' || depth-- > 0)) {
        rest--;
    }
    return fnmatch(marker->pattern, rest, FNM_PATHNAME) == 0 ? rest - name : -1;
}

static void add_root(struct roots *roots, const char *name, size_t length, size_t marker)
{
    unsigned *bits = map_get_bytes(&roots->markers_in, name, length);
    if (!bits) {
        bits = POOL_NEW(&roots->pool, unsigned);
        map_put_bytes(&roots->pool, &roots->markers_in, name, length, bits);
    }
    *bits |= 1U << marker;
}

static enum place place_under(unsigned bits, const char *rest)
{
    for (size_t i = 0; i < COUNT_OF(markers); i++) {
        if (bits >> i & 1 && fnmatch(markers[i].covers, rest, FNM_EXTMATCH) == 0) {
            bool is_fixture = markers[i].place == PLACE_INSTALLED && package_is_fixture_at(rest);
            return is_fixture ? PLACE_FIXTURE : markers[i].place;
        }
    }
    return PLACE_PLAIN;
}

static enum place place_of(const struct roots *roots, const char *name)
{
    enum place place = PLACE_PLAIN;
    for (const char *rest = name; rest; rest = strchr(rest, '/'), rest = rest ? rest + 1 : NULL) {
        const unsigned *bits = map_get_bytes(&roots->markers_in, name, (size_t)(rest - name));
        place = bits ? MAX(place, place_under(*bits, rest)) : place;
    }
    return place;
}

static bool has_all_under(const struct members *members, const char *root, size_t length)
{
    LIST_EACH(member, members) {
        if (member_is_named(member) && member->kind != MEMBER_FOLDER &&
            strncmp(member->name, root, length) != 0) {
            return false;
        }
    }
    return true;
}

const struct member *installed_mark(struct members *members)
{
    struct roots roots = {0};
    const struct member *system = NULL;
    size_t system_length = SIZE_MAX;
    LIST_EACH(member, members) {
        for (size_t i = 0; member->kind == MEMBER_FILE && i < COUNT_OF(markers); i++) {
            ptrdiff_t length = root_of(member->name, &markers[i]);
            if (length >= 0) {
                add_root(&roots, member->name, (size_t)length, i);
            }
            if (length >= 0 && markers[i].is_system && (size_t)length < system_length) {
                system = member;
                system_length = (size_t)length;
            }
        }
    }
    LIST_EACH(member, members) {
        if (roots.markers_in.count > 0 && member_is_named(member)) {
            member->place = place_of(&roots, member->name);
        }
    }
    pool_free(&roots.pool);
    return system && has_all_under(members, system->name, system_length) ? system : NULL;
}
