#include "quarantine/lifecycle/frozen.h"

#include "base/text/path.h"
#include "quarantine/intake/intake.h"
#include "quarantine/verify/bundle.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/*
 * The frozen copy is what would run. A source that differs shows that somebody now wants something
 * else. A checkout may be gone for any reason, but a service's policy is gone when it is withdrawn.
 */
static bool has_changed(const struct request *request, const struct source_record *source,
                        const char *path)
{
    AUTO_POOL pool = {0};
    struct intake now = {&pool};
    struct error unreadable;
    if (access(path, F_OK) != 0 && errno == ENOENT) {
        return request->project != NULL;
    }
    if (!intake_named(&now, source->name, path, &unreadable)) {
        return true;
    }
    struct digest digest = artifacts_digest(&now.artifacts);
    return !digest_equal(&digest, &source->contents);
}

const char *project_policy_folder(struct pool *pool, const char *policies, const char *project)
{
    char real[PATH_MAX];
    struct stat status;
    const char *own = path_join(pool, policies, project);
    bool is_there = stat(own, &status) == 0 && S_ISDIR(status.st_mode);
    own = strcmp(project, DEFAULT_PROJECT) == 0 && !is_there ? policies : own;
    /* Each time, since a deployment may point a link at a new folder. */
    return realpath(own, real) ? pool_text(pool, real) : own;
}

const char *frozen_policy_folder(const struct gate *gate, const struct request *request)
{
    return gate->store->is_shared && gate->policies && request->project
               ? project_policy_folder(gate->pool, gate->policies, request->project)
               : request->policy.folder;
}

/* From `from`, up with ".." as far as need be, and down again: the same way is taken from `to`. */
static const char *rebase(struct pool *pool, const char *path, const char *from, const char *to)
{
    while (!path_is_within(path, from)) {
        from = path_parent(pool, from);
        to = path_parent(pool, to);
    }
    return strcmp(from, "/") == 0 ? path : pool_format(pool, "%s%s", to, path + strlen(from));
}

/* It belongs to a node's installation, which may be elsewhere or, during an upgrade, newer. */
static bool is_shipped_oracle(const struct request *request, const struct source_record *source)
{
    return oracle_is_shipped(source->name) &&
           artifacts_find(&request->policy.plugins, source->name);
}

const char *frozen_changed_source(const struct gate *gate, const struct request *request)
{
    const char *folder = frozen_policy_folder(gate, request);
    LIST_EACH(source, &request->sources) {
        const char *path = rebase(gate->pool, source->path, request->policy.folder, folder);
        if (!(gate->store->is_shared && is_shipped_oracle(request, source)) &&
            has_changed(request, source, path)) {
            return path;
        }
    }
    return NULL;
}
