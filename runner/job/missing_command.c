#include "runner/job/missing_command.h"

#include "base/text/path.h"
#include "base/text/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Where the caller's own PATH finds `name`, or NULL. */
static const char *find_on_host(struct pool *pool, const char *name)
{
    char *folders = pool_text(pool, strchr(name, '/') ? "" : getenv("PATH"));
    for (const char *folder = NULL; (folder = strsep(&folders, ":"));) {
        const char *path = path_join(pool, folder, name);
        if (access(path, X_OK) == 0) {
            return path;
        }
    }
    return NULL;
}

static bool is_mounted(const struct job *job, const char *path)
{
    LIST_EACH(mount, &job->mounts) {
        if (path_is_within(path, *mount)) {
            return true;
        }
    }
    return false;
}

static bool has(struct pool *pool, const char *folder, const char *name)
{
    return access(path_join(pool, folder, name), F_OK) == 0;
}

/* A program in bin brings the lib beside it, unless that would take a whole home along. */
static const char *folder_to_mount(struct pool *pool, const char *program)
{
    const char *folder = path_parent(pool, program);
    const char *prefix = path_parent(pool, folder);
    bool is_home = text_equal(prefix, getenv("HOME")) || text_ends_with(prefix, "/.local");
    return text_ends_with(folder, "/bin") && has(pool, prefix, "lib") && !is_home ? prefix : folder;
}

/* A link is no use without its target, except a virtualenv's, whose mount sees to that. */
static const char *program_behind(struct pool *pool, const char *path)
{
    char real[PATH_MAX];
    bool is_virtualenv = has(pool, path_parent(pool, path), "../pyvenv.cfg");
    return !is_virtualenv && realpath(path, real) ? pool_text(pool, real) : path;
}

static bool advise(struct pool *pool, const struct job *job, const char *found, struct error *err)
{
    char here[PATH_MAX];
    const char *path =
        path_normalize(pool, path_join(pool, getcwd(here, sizeof(here)) ? here : "", found));
    const char *program = program_behind(pool, path);
    if (is_mounted(job, program)) {
        return error_advise(err, "a job starts in /out with a PATH of its own, so run it as %s",
                            program);
    }
    if (found[0] != '/' && !text_ends_with(path_parent(pool, path), "/bin")) {
        return error_advise(err, "pass it with --input %s, and run it as /in/%s", found,
                            path_base(found));
    }
    return error_advise(err, "add `mounts: [%s]` under `job` in the policy",
                        folder_to_mount(pool, program));
}

bool missing_command_explain(const struct job *job, const char *fault, struct error *err)
{
    AUTO_POOL pool = {0};
    const char *name = job->command.items[0];
    const char *found = find_on_host(&pool, name);
    if (fault) {
        return error_set(err, ERROR_INPUT, "the command %s %s", name, fault);
    }
    if (!found || (job->image_root && path_is_within(program_behind(&pool, found), "/usr"))) {
        error_record(err, ERROR_INPUT, "the command %s was not found in the %s", name,
                     job->image_root ? "image" : "sandbox");
        return error_advise(err, strchr(name, ' ') ? "for a shell's line, run sh -c '...'"
                                                   : "check its spelling, or install it");
    }
    error_record(err, ERROR_INPUT, "the command %s is outside the sandbox, at %s", name, found);
    return advise(&pool, job, found, err);
}
