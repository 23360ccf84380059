#include "verifiers/compare/notable.h"

#include "base/data/map.h"
#include "base/text/text.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <fnmatch.h>
#include <pcre2.h>
#include <string.h>

/* fnmatch backtracks, and a path can be a megabyte long. */
enum {
    LONGEST_ENDING = 300
};

/* Patterns here are for the end of a path. A star matches slashes too. */
static const struct {
    const char *pattern;
    const char *when;
} scripts[] = {
    {"setup.py", "pip runs it to install the package"},
    {"@(*.pth|sitecustomize.py|usercustomize.py)", "Python runs it at every start"},
    {"build.rs", "Cargo runs it to build the crate"},
    {"?(pre|post)install.@(js|cjs|mjs|sh)", "it is named like a script that runs on installation"},
    {"binding.gyp", "npm builds it on installation"},
    {"extconf.rb", "RubyGems runs it on installation"},
    {"@(control.tar*!/?(./)|DEBIAN/|debian/?(*.))@(preinst|postinst|prerm|postrm|config)",
     "dpkg runs it as root"},
    {".@(pre|post)-@(install|upgrade|deinstall)", "apk runs it as root"},
    {".*-@(pre-link|post-link|pre-unlink).@(sh|bat)", "conda runs it on installation"},
    {"meta/hooks/*", "snapd runs it"},
    {"tools/@(init|install|chocolateyinstall).ps1", "NuGet or Chocolatey runs it on installation"},
};

/* What a manifest declares: each name, with a version or a command. */
struct declared {
    struct pool *pool;
    struct pairs all; /* a name can come twice */
};

struct manifest;
/* False if the text cannot be parsed. */
typedef bool manifest_reader(const struct manifest *manifest, const struct buffer *text,
                             struct declared *out);
static manifest_reader read_json, read_text;

#define NPM_INSTALLING "preinstall install postinstall"
#define REQUIREMENT "([\\w.-]++)[ \\t]*+"
#define JSON_LIST "\\s*+:\\s*+\\[((?:\"[^\"]*+\"|[^]])*+)"
#define TOML_BODY "[ \\t]*\\r?\\n((?:(?!\\[).*+\\n?)*+)"

static const struct manifest {
    const char *pattern;
    enum highlight_kind kind;
    manifest_reader *read;
    /* JSON: the keys of objects. Text: an expression, whose group is a section. */
    const char *sections;
    /* JSON: the keys that count, or NULL for all. Text: an expression with a name and a value. */
    const char *items;
} manifests[] = {
    {"package.json", HIGHLIGHT_INSTALL_SCRIPT, read_json, "scripts",
     NPM_INSTALLING " " NPM_PREPARING},
    {"pyproject.toml", HIGHLIGHT_INSTALL_SCRIPT, read_text,
     "^[ \\t]*+((?:build-backend|backend-path) *=.*)", REQUIREMENT "= *(.*)"},
    {"Cargo.toml", HIGHLIGHT_INSTALL_SCRIPT, read_text,
     "^[ \\t]*+(build *= *[\"'](?!build\\.rs[\"']).*|proc[-_]macro *= *true)",
     REQUIREMENT "= *(.*)"},
    {"package.json", HIGHLIGHT_EXECUTABLE, read_json, "bin"},
    {"package.json", HIGHLIGHT_EXECUTABLE, read_json, "directories", "bin"},
    {"info/link.json", HIGHLIGHT_EXECUTABLE, read_text, "\"entry_points\"" JSON_LIST,
     "\"" REQUIREMENT "= *([^\"]*+)\""},
    {"entry_points.txt", HIGHLIGHT_EXECUTABLE, read_text,
     "^\\[(?:console|gui)_scripts\\]" TOML_BODY, "^" REQUIREMENT "= *(.*)"},
    {"package.json", HIGHLIGHT_DEPENDENCY, read_json,
     "dependencies optionalDependencies peerDependencies"},
    {"npm-shrinkwrap.json", HIGHLIGHT_DEPENDENCY, read_text, "\"resolved\"\\s*+:\\s*+\"([^\"]++)",
     "\\A(.+?)(?:/-/|\\z)"},
    {"info/index.json", HIGHLIGHT_DEPENDENCY, read_text, "\"depends\"" JSON_LIST,
     "\"" REQUIREMENT "([^\"]*+)\""},
    {"composer.json", HIGHLIGHT_DEPENDENCY, read_json, "require"},
    {"@(METADATA|PKG-INFO)", HIGHLIGHT_DEPENDENCY, read_text, "(?i)^Requires-Dist:(.*)",
     REQUIREMENT "(.*)"},
    {"requirements*([!/]).txt", HIGHLIGHT_DEPENDENCY, read_text, "^([^#\\n]+)", REQUIREMENT "(.*)"},
    {"setup.cfg", HIGHLIGHT_DEPENDENCY, read_text,
     "^(?:install|setup)_requires *=(.*+(?:\\n[ \\t].*+)*+)", "^[ \\t]*+" REQUIREMENT "(.*)"},
    {"pyproject.toml", HIGHLIGHT_DEPENDENCY, read_text,
     "^(?:dependencies|requires) *= *\\[((?:\"[^\"]*+\"|'[^']*+'|#.*|[^]])*+)",
     "(?|\"" REQUIREMENT "([^\"]*+)\"|'" REQUIREMENT "([^']*+)')"},
    {"Cargo.toml", HIGHLIGHT_DEPENDENCY, read_text,
     "^\\[(?:.*\\.)?(?:build-)?dependencies\\]" TOML_BODY, "^" REQUIREMENT "= *(.*)"},
    {"Cargo.toml", HIGHLIGHT_DEPENDENCY, read_text,
     "^\\[(?:.*\\.)?(?:build-)?dependencies\\.(.*+\\n(?:(?!\\[).*+\\n?)*+)",
     "(?s)\\A([^]]++)\\](?:.*?^(?:git|version) *= *(\\N*))?"},
    {"go.mod", HIGHLIGHT_DEPENDENCY, read_text, "^(?:require|replace) *(?|\\(([^)]*+)|(.*))",
     "^[ \\t]*+([^\\s/]\\S*+) +(.*)"},
    {"?(*.)pom?(.xml)", HIGHLIGHT_DEPENDENCY, read_text,
     "(?s)<dependency>(.*?)(?:</dependency>|\\z)",
     "(?s)\\A.*?<artifactId>([^<]*+)(?:.*?<version>([^<]*+))?"},
    {"@(control.tar*!/?(./)|DEBIAN/)control", HIGHLIGHT_DEPENDENCY, read_text,
     "(?i)^(?:Pre-Depends|Depends|Recommends):(.*+(?:\\n[ \\t].*+)*+)",
     "([^\\s,|(]++)\\s*+(?:\\(([^)]*+)\\)?)?"},
    {"var/lib/dpkg/status", HIGHLIGHT_DEPENDENCY, read_text, "^(Package: (?:.++\\n)++)",
     "(?s)\\APackage: (\\S++).*?^Version: (\\S++)"},
    {"lib/apk/db/installed", HIGHLIGHT_DEPENDENCY, read_text, "^(P:.*\\nV:.*)", "P:(.*)\\nV:(.*)"},
};

bool path_ends_like(const char *path, const char *pattern)
{
    AUTO_POOL pool = {0};
    path += strlen(path) - MIN(strlen(path), LONGEST_ENDING);
    return fnmatch(pool_format(&pool, "*/%s", pattern), pool_format(&pool, "/%s", path),
                   FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static void declare(struct declared *out, const char *name, const json_t *value)
{
    if (json_is_string(value)) {
        LIST_ADD(out->pool, &out->all,
                 (struct pair){pool_text(out->pool, name),
                               pool_text(out->pool, json_string_value(value))});
    }
}

/* An install script may say `npm run setup`, and that script may name another. */
static void declare_called_scripts(struct declared *out, json_t *all)
{
    static const char *const prefixes[] = {"", "pre", "post"};
    for (size_t i = 0; i < out->all.count; i++) {
        struct pair script = out->all.items[i];
        char *rest =
            text_is_one_of(script.key, NPM_PREPARING) ? NULL : pool_text(out->pool, script.value);
        for (const char *word = NULL; (word = strsep(&rest, COMMAND_SEPARATORS));) {
            for (size_t j = 0; j < COUNT_OF(prefixes); j++) {
                const char *name = pool_format(out->pool, "%s%s", prefixes[j], word);
                if (!text_is_one_of(name, NPM_INSTALLING " " NPM_PREPARING)) {
                    declare(out, name, json_object_get(all, name));
                    json_object_del(all, name);
                }
            }
        }
    }
}

static bool read_json(const struct manifest *manifest, const struct buffer *text,
                      struct declared *out)
{
    AUTO_JSON *root = json_loadb(buffer_text(text), text->size, JSON_DECODE_INT_AS_REAL, NULL);
    const char *section = NULL;
    json_t *items = NULL;
    json_object_foreach(root, section, items) {
        if (!text_is_one_of(section, manifest->sections)) {
            continue;
        }
        declare(out, section, items); /* npm's `bin` can be one path */
        const char *name = NULL;
        json_t *value = NULL;
        json_object_foreach(items, name, value) {
            if (!manifest->items || text_is_one_of(name, manifest->items)) {
                declare(out, name, value);
            }
        }
        if (manifest->kind == HIGHLIGHT_INSTALL_SCRIPT) {
            declare_called_scripts(out, items);
        }
    }
    return root || text->size == 0;
}

static const char *group_of(struct pool *pool, const char *text, pcre2_match_data *match,
                            size_t group)
{
    const PCRE2_SIZE *span = pcre2_get_ovector_pointer(match) + 2 * group;
    return span[0] == PCRE2_UNSET ? "" : pool_bytes(pool, text + span[0], span[1] - span[0]);
}

static pcre2_code *compile(const char *expression)
{
    return must_have(pcre2_compile((PCRE2_SPTR)expression, PCRE2_ZERO_TERMINATED, PCRE2_MULTILINE,
                                   &(int){0}, &(PCRE2_SIZE){0}, NULL));
}

/* Adds the first two groups of each match. False if the search hit one of PCRE2's limits. */
static bool find_all(const pcre2_code *code, const char *text, size_t size, struct declared *out)
{
    pcre2_match_data *match = must_have(pcre2_match_data_create(3, NULL));
    int groups = 0;
    for (size_t at = 0;
         (groups = pcre2_match(code, (PCRE2_SPTR)text, size, at, 0, match, NULL)) > 0;
         at = pcre2_get_ovector_pointer(match)[1]) {
        LIST_ADD(out->pool, &out->all,
                 (struct pair){group_of(out->pool, text, match, 1),
                               groups > 2 ? group_of(out->pool, text, match, 2) : ""});
    }
    pcre2_match_data_free(match);
    return groups == PCRE2_ERROR_NOMATCH;
}

static bool read_text(const struct manifest *manifest, const struct buffer *text,
                      struct declared *out)
{
    pcre2_code *section_code = compile(manifest->sections);
    pcre2_code *item_code = compile(manifest->items);
    struct declared sections = {out->pool};
    bool ok = find_all(section_code, buffer_text(text), text->size, &sections);
    LIST_EACH(section, &sections.all) {
        ok = ok && find_all(item_code, section->key, strlen(section->key), out);
    }
    pcre2_code_free(section_code);
    pcre2_code_free(item_code);
    return ok;
}

static const char *spelled(struct pool *pool, const struct pair *item)
{
    return pool_format(pool, "%s%s%s", item->key, *item->value ? ": " : "", item->value);
}

static const char *or_any(const char *version)
{
    return *version ? version : "any";
}

/* Those that `other` does not have with the same value, each once. */
static struct pairs only_in(struct pool *pool, const struct pairs *items, const struct pairs *other)
{
    struct map seen = {0};
    struct pairs only = {0};
    LIST_EACH(item, other) {
        map_put(pool, &seen, spelled(pool, item), item);
    }
    LIST_EACH(item, items) {
        const char *text = spelled(pool, item);
        if (!map_get(&seen, text)) {
            map_put(pool, &seen, text, item);
            LIST_ADD(pool, &only, *item);
        }
    }
    return only;
}

static struct map by_name(struct pool *pool, const struct pairs *items)
{
    struct map names = {0};
    LIST_EACH(item, items) {
        map_put(pool, &names, item->key, item);
    }
    return names;
}

static struct texts describe(struct pool *pool, const struct pairs *old, const struct pairs *new)
{
    struct pairs gone = only_in(pool, old, new);
    struct pairs come = only_in(pool, new, old);
    struct map gone_names = by_name(pool, &gone);
    struct map come_names = by_name(pool, &come);
    struct texts texts = {0};
    LIST_EACH(item, &come) {
        const struct pair *was = map_get(&gone_names, item->key);
        LIST_ADD(pool, &texts,
                 was ? pool_format(pool, "changed %s: %s \u2192 %s", item->key, or_any(was->value),
                                   or_any(item->value))
                     : pool_format(pool, "added %s", spelled(pool, item)));
    }
    LIST_EACH(item, &gone) {
        if (!map_get(&come_names, item->key)) {
            LIST_ADD(pool, &texts, pool_format(pool, "removed %s", spelled(pool, item)));
        }
    }
    texts_sort(&texts);
    return texts;
}

void notable_add(struct pool *pool, const struct change *change, const struct buffer *before,
                 const struct buffer *after, struct highlights *out)
{
    const char *path = change->path;
    for (const struct manifest *manifest = manifests; manifest < manifests + COUNT_OF(manifests);
         manifest++) {
        struct declared old = {pool};
        struct declared new = {pool};
        if (!path_ends_like(path, manifest->pattern)) {
            continue;
        }
        if (!manifest->read(manifest, after, &new)) {
            highlights_add(pool, out, manifest->kind, path, "it cannot be parsed: read its lines");
            continue;
        }
        if (change->before.path && path_ends_like(change->before.path, manifest->pattern)) {
            manifest->read(manifest, before, &old); /* what is missed here only shows as added */
        }
        struct texts texts = describe(pool, &old.all, &new.all);
        LIST_EACH(text, &texts) {
            highlights_add(pool, out, manifest->kind, path, *text);
        }
    }
}

bool notable_is_manifest(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(manifests); i++) {
        if (path_ends_like(path, manifests[i].pattern)) {
            return true;
        }
    }
    return false;
}

bool notable_read(struct pool *pool, const char *path, const struct buffer *text,
                  enum highlight_kind kind, struct pairs *out)
{
    bool ok = true;
    *out = (struct pairs){0};
    for (const struct manifest *manifest = manifests; manifest < manifests + COUNT_OF(manifests);
         manifest++) {
        if (manifest->kind == kind && path_ends_like(path, manifest->pattern)) {
            struct declared found = {pool, *out};
            ok = manifest->read(manifest, text, &found) && ok;
            *out = found.all;
        }
    }
    return ok;
}

const char *notable_script(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        if (path_ends_like(path, scripts[i].pattern)) {
            return scripts[i].when;
        }
    }
    return NULL;
}

void notable_add_script(struct pool *pool, const struct change *change, struct highlights *out)
{
    const char *when = change->after.path ? notable_script(change->path) : NULL;
    if (when) {
        highlights_add(
            pool, out, HIGHLIGHT_INSTALL_SCRIPT, change->path,
            pool_format(pool, "%s: %s", change->before.path ? "changed" : "added", when));
    }
}

const char *notable_program(struct source file)
{
    static const struct pair signatures[] = {
        {"\177ELF", "ELF"},
        {"MZ", "Windows"},
        {"\xcf\xfa\xed\xfe", "Mach-O"},
        {"\xce\xfa\xed\xfe", "Mach-O"},
    };
    for (size_t i = 0; i < COUNT_OF(signatures); i++) {
        if (source_starts_with(file, signatures[i].key)) {
            return signatures[i].value;
        }
    }
    return NULL;
}
