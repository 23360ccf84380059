#include "gains.h"

#include "base/text/path.h"
#include "base/text/text.h"
#include "manifest.h"

#include <ctype.h>

#define DIGITS "0123456789"
#define BUNDLED_PACKAGE "@(node_modules/?([@]+([!/])/)+([!/])/package.json|*.dist-info/METADATA)"

/* Patterns for the end of a path. */
static const struct pair startup_files[] = {
    {"@(*.pth|@(site|user)customize?(/__init__)?(.*([!/])).@(py|pyc|pyd|so))",
     "Python runs it at every start"},
    {"@(systemd/@(system|user)*/*|*.@(service|timer|socket))", "systemd starts it"},
    {"@(init.d/*|rc?([0-6S]).d/*|rc.local|tmpfiles.d/*|modules-load.d/*)",
     "it is run or applied at boot"},
    {"@(cron.@(d|hourly|daily|weekly|monthly|yearly)/*|spool/cron/*|?(ana)crontab)",
     "cron runs it"},
    {"@(profile.d/*|etc/profile|environment.d/*|etc/environment|?(bash).bashrc|.?(bash_|z)profile|"
     "?(.)zsh@(rc|env)|fish/?(vendor_)conf.d/*|update-motd.d/*|Xsession.d/*)",
     "a shell reads it as it starts"},
    {"conda/?(de)activate.d/*", "conda runs it with the environment"},
    {"@(autostart/*.desktop|Launch@(Agents|Daemons)/*|Programs/Startup/*)", "it starts at login"},
    {"@(ld.so.preload|ld.so.conf.d/*)", "it tells every program what to load"},
    {"@(udev/rules.d/*|modprobe.d/*|apt.conf.d/*|dpkg.cfg.d/*|pam.d/*|sudoers?(.d/*))",
     "the system acts on it as root"},
};

/* One file, as it was and as it is. */
struct step {
    const holdgate_call *call;
    const holdgate_file *artifact;
    struct pool *pool;
    const struct item *old; /* or NULL */
    const struct item *new;
};

PRINTF_LIKE(3, 4)
static void report(const struct step *step, const char *rule, const char *format, ...)
{
    char message[600];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof(message), format, args);
    va_end(args);
    const char *inner = step->new->path + strlen(step->artifact->name);
    hold(step->call, rule, step->artifact, "%.1000s%s%s", inner[0] ? inner + strlen("!/") : "",
         inner[0] ? ": " : "", message);
}

static const char *startup_reason(const struct item *item)
{
    /* PyTorch saves a zip or a pickle under the extension of Python's path files. */
    if (text_ends_with(item->path, ".pth") &&
        (source_starts_with(item->bytes, "\x80") ||
         (item->is_archive && source_starts_with(item->bytes, "PK\3\4")))) {
        return NULL;
    }
    for (size_t i = 0; i < COUNT_OF(startup_files); i++) {
        if (path_ends_like(item->path, startup_files[i].key)) {
            return startup_files[i].value;
        }
    }
    return NULL;
}

/* Deep in a package, setup.py and install.js are modules like any other. */
static const char *script_reason(struct pool *pool, const struct outline *outline,
                                 const struct item *item)
{
    const char *called = map_get(&outline->called, item->path);
    bool is_module = text_is_one_of(path_extension(item->name), "py rs js cjs mjs") &&
                     strchr(item->name, '/') != strrchr(item->name, '/') &&
                     !map_get(&outline->projects, path_parent(pool, item->path));
    return called || is_module || text_ends_with(item->path, ".pth") ? called
                                                                     : notable_script(item->path);
}

bool outline_wants(const char *path)
{
    return text_is_one_of(path_base(path),
                          "package.json Cargo.toml pyproject.toml setup.cfg PKG-INFO");
}

static void outline_add_command(struct outline *outline, const char *folder,
                                const struct pair *script)
{
    static const char *const endings[] = {"", ".js", "/index.js"};
    struct pool *pool = outline->pool;
    const char *reason = pool_format(pool, "`%.100s` runs it on installation", script->key);
    char *rest = pool_text(pool, script->value);
    for (const char *word = NULL; (word = strsep(&rest, COMMAND_SEPARATORS));) {
        for (size_t i = 0; word[0] && i < COUNT_OF(endings); i++) {
            const char *path = pool_format(pool, "%s/%s%s", folder, word, endings[i]);
            map_put(pool, &outline->called, path_normalize(pool, path), reason);
        }
    }
}

void outline_add(struct outline *outline, const struct item *item)
{
    struct pool *pool = outline->pool;
    struct manifest manifest;
    if (item->target && (startup_reason(item) || notable_script(item->path))) {
        int top = (int)(strlen(item->path) - strlen(item->name));
        map_put(pool, &outline->called, pool_format(pool, "%.*s%s", top, item->path, item->target),
                pool_format(pool, "%s leads to it", item->name));
    }
    if (outline_wants(item->path) && manifest_read(pool, item, &manifest)) {
        const char *folder = path_parent(pool, item->path);
        map_put(pool, &outline->projects, folder, folder);
        LIST_EACH(script, &manifest.scripts) {
            if (!text_is_one_of(script->key, NPM_PREPARING)) {
                outline_add_command(outline, folder, script);
            }
        }
    }
}

/* The first dotted number in an artifact's name, or "". */
static const char *version_in(struct pool *pool, const holdgate_file *file)
{
    for (const char *at = file ? path_base(file->name) : ""; *at; at++) {
        size_t size = strspn(at, DIGITS ".");
        while (size > 0 && at[size - 1] == '.') {
            size--;
        }
        if (isdigit((uint8_t)*at) && memchr(at, '.', size)) {
            return pool_bytes(pool, at, size);
        }
    }
    return "";
}

/* A setup.py that states the package's version changes with every release. */
static bool is_same_but_for_version(const struct step *step, const char *old, const char *new)
{
    const char *from = version_in(step->pool, step->artifact->before);
    const char *to = version_in(step->pool, step->artifact);
    for (bool is_in_number = false; *old || *new;) {
        if (!is_in_number && from[0] && to[0] && text_starts_with(old, from) &&
            text_starts_with(new, to)) {
            old += strlen(from);
            new += strlen(to);
        } else if (*old == *new) {
            is_in_number = strchr(DIGITS ".", *old);
            old++;
            new ++;
        } else {
            return false;
        }
    }
    return true;
}

static bool has_same_text(const struct step *step)
{
    AUTO_BUFFER old = {0};
    AUTO_BUFFER new = {0};
    if (step->old->target && step->new->target) {
        return is_same_but_for_version(step, step->old->target, step->new->target);
    }
    return items_have_same_bytes(step->old, step->new) ||
           (item_read_text(step->old, &old) && item_read_text(step->new, &new) &&
            strlen(buffer_text(&old)) == old.size &&
            strlen(buffer_text(&new)) ==
                new.size &&is_same_but_for_version(step, buffer_text(&old), buffer_text(&new)));
}

static void check_script(const struct step *step, const struct outline *outline)
{
    const char *startup = startup_reason(step->new);
    const char *reason = startup ? startup : script_reason(step->pool, outline, step->new);
    /* Pairing overlooks compression, and nothing ran setup.py.gz. */
    bool is_new =
        !step->old || !text_equal(path_extension(step->old->name), path_extension(step->new->name));
    if (reason && (is_new || !has_same_text(step))) {
        report(step, startup ? "startup" : "install_script", "%s, and %s",
               is_new ? "it is new" : "it has changed", reason);
    }
}

/* What makes it something to run, or NULL. */
static const char *program_reason(const struct outline *outline, const struct item *item)
{
    if (!item) {
        return NULL;
    }
    char head[64];
    bool is_binary = memchr(head, 0, source_read(item->bytes, 0, head, sizeof(head)));
    if (is_binary && notable_program(item->bytes)) {
        return "machine code";
    }
    if (item->is_executable && !item->target &&
        (!outline->all_were_executable || source_starts_with(item->bytes, "#!"))) {
        return "executable";
    }
    bool is_command = path_ends_like(item->path, item->target ? "?(s)bin/+([!/])"
                                                              : "*.whl!/*([!/]).data/scripts/*");
    return is_command ? "a command" : NULL;
}

static void check_program(const struct step *step, const struct outline *outline)
{
    const char *now = program_reason(outline, step->new);
    const char *before = now ? program_reason(outline, step->old) : NULL;
    if (now && (!before || (text_equal(now, "machine code") && !text_equal(before, now)))) {
        report(step, "executable", "it %s %s", step->old ? "has become" : "is new, and is", now);
    }
    if (step->new->is_setuid && !(step->old && step->old->is_setuid)) {
        report(step, "setuid", "it %s setuid or setgid",
               step->old ? "has become" : "is new, and is");
    }
}

static struct map by_name(struct pool *pool, const struct pairs *items)
{
    struct map names = {0};
    LIST_EACH(item, items) {
        map_put(pool, &names, item->key, item->value);
    }
    return names;
}

static void check_declared_scripts(const struct step *step, const struct manifest *old,
                                   const struct manifest *new)
{
    struct map scripts = by_name(step->pool, &old->scripts);
    struct map commands = by_name(step->pool, &old->commands);
    LIST_EACH(script, &new->scripts) {
        const char *was = map_get(&scripts, script->key);
        if (!was || !is_same_but_for_version(step, was, script->value)) {
            report(step, "install_script", "%s install script, %s: %s", was ? "a changed" : "a new",
                   script->key, script->value);
        }
    }
    LIST_EACH(command, &new->commands) {
        if (!map_get(&commands, command->key)) {
            report(step, "executable", "a new command, %s: %s", command->key, command->value);
        }
    }
}

static const char *identity_of(struct pool *pool, const struct pair *dependency)
{
    return pool_format(pool, "%s\n%s", dependency->key,
                       requirement_without_versions(pool, dependency->value));
}

static void check_dependencies(const struct step *step, const struct pairs *old,
                               const struct pairs *new)
{
    struct pool *pool = step->pool;
    struct map names = by_name(pool, old);
    struct map known = {0};
    LIST_EACH(dependency, old) {
        map_put(pool, &known, identity_of(pool, dependency), dependency);
    }
    LIST_EACH(dependency, new) {
        const char *identity = identity_of(pool, dependency);
        if (!map_get(&known, identity)) {
            map_put(pool, &known, identity, dependency);
            report(step, "dependency", "%s, %s%s%s",
                   map_get(&names, dependency->key) ? "a dependency with a new source or condition"
                                                    : "a new dependency",
                   dependency->key, dependency->value[0] ? ": " : "", dependency->value);
        }
    }
}

static void check_manifest(const struct step *step)
{
    struct manifest old = {0};
    struct manifest new;
    if (!manifest_read(step->pool, step->new, &new)) {
        /* What a link leads to can change while the link does not. */
        if (!step->old || step->new->target || !has_same_text(step)) {
            report(step, "unreadable", "what this manifest declares cannot be read");
        }
        return;
    }
    if (step->old && new.scripts.count + new.commands.count + new.dependencies.count > 0) {
        manifest_read(step->pool, step->old, &old); /* what is missed here only shows as new */
    }
    check_declared_scripts(step, &old, &new);
    check_dependencies(step, &old.dependencies, &new.dependencies);
}

void gains_report(const holdgate_call *call, const holdgate_file *artifact,
                  const struct outline *outline, const struct item *old, const struct item *new)
{
    AUTO_POOL pool = {0};
    const struct step step = {call, artifact, &pool, old, new};
    if (new->fault && !(old && items_have_same_bytes(old, new))) {
        report(&step, "unreadable", "%s", new->fault);
    }
    check_script(&step, outline);
    check_program(&step, outline);
    check_manifest(&step);
    if (!old && path_ends_like(new->path, BUNDLED_PACKAGE)) {
        report(&step, "dependency", "a new bundled package");
    }
}
