#include "service/hosted/policy_folder.h"

#include "base/os/fd.h"
#include "base/os/folder.h"
#include "base/text/path.h"
#include "base/text/text.h"
#include "quarantine/lifecycle/frozen.h"
#include "quarantine/verify/bundle.h"
#include "quarantine/verify/verify.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool has_type(const char *path, mode_t type)
{
    struct stat status;
    return stat(path, &status) == 0 && (status.st_mode & S_IFMT) == type;
}

static struct texts entries_of(struct pool *pool, const char *folder)
{
    AUTO_CLOSE int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct texts entries = {0};
    folder_list(pool, fd, &entries);
    return entries;
}

static struct texts policy_folder_projects(struct pool *pool, const char *folder)
{
    struct texts entries = entries_of(pool, folder);
    struct texts projects = {0};
    LIST_ADD(pool, &projects, DEFAULT_PROJECT);
    LIST_EACH(entry, &entries) {
        if (text_is_name(*entry, "-_") && has_type(path_join(pool, folder, *entry), S_IFDIR)) {
            texts_add_once(pool, &projects, *entry);
        }
    }
    return projects;
}

/* By name. A name has no dot, so report.schema.json can lie beside its policy. */
static struct pairs policies_of(struct pool *pool, const char *folder, const char *project)
{
    const char *own = project_policy_folder(pool, folder, project);
    struct texts entries = entries_of(pool, own);
    struct pairs policies = {0};
    LIST_EACH(entry, &entries) {
        char *extension = pool_text(pool, *entry);
        const char *name = strsep(&extension, ".");
        const char *path = path_join(pool, own, *entry);
        if (extension && text_is_one_of(extension, "yaml yml json") && text_is_name(name, "-_") &&
            has_type(path, S_IFREG)) {
            pairs_set(pool, &policies, name, path);
        }
    }
    return policies;
}

struct texts policy_folder_names(struct pool *pool, const char *folder, const char *project)
{
    struct pairs policies = policies_of(pool, folder, project);
    struct texts names = {0};
    LIST_EACH(policy, &policies) {
        LIST_ADD(pool, &names, policy->key);
    }
    return names;
}

bool policy_folder_find(struct pool *pool, const char *folder, const char *project,
                        const char *name, const char **out_path, struct error *err)
{
    struct pairs policies = policies_of(pool, folder, project);
    *out_path = pairs_get(&policies, name);
    if (*out_path) {
        return true;
    }
    struct texts names = policy_folder_names(pool, folder, project);
    error_record(err, ERROR_USAGE, "no policy named \"%.100s\" is installed for the project %s",
                 name, project);
    return names.count > 0
               ? error_advise(err, "name one of these: %s", texts_join(pool, &names, ", "))
               : error_advise(err, "ask the service's operator to install one");
}

bool policy_folder_grants_unasked(const struct policy *policy)
{
    return (policy->job.secrets.count > 0 || policy->job.network.count > 0) &&
           policy->approval != APPROVAL_REQUIRED;
}

bool policy_folder_check_safe(const struct policy *policy, const char *name, struct error *err)
{
    const struct job_policy *job = &policy->job;
    if (!policy_folder_grants_unasked(policy) || job->command.count > 0) {
        return true;
    }
    error_record(err, ERROR_POLICY,
                 "the policy %s would give its %s to any command that a client sends", name,
                 job->secrets.count > 0 ? "secrets" : "network rules");
    return error_advise(err, "fix the command with job.command, or set `approval: required`");
}

static bool survey_one(struct pool *pool, const char *project, const char *path,
                       const char *override, struct policy_folder_survey *survey, struct error *err)
{
    struct policy policy;
    struct error fault;
    if (!bundle_read_file(pool, path, &policy, &fault)) {
        LIST_ADD(pool, &survey->faults, pool_text(pool, fault.message));
        return true;
    }
    struct installed_policy installed = {project, path, .yara = policy.checks.yara};
    if (!policy.checks.is_off[FAMILY_MALWARE]) {
        installed.signatures = policy_signatures(pool, &policy, path_parent(pool, path), override);
        texts_add_once(pool, &survey->signatures, installed.signatures);
    }
    LIST_ADD(pool, survey, installed);
    return policy_folder_check_safe(&policy, path, err);
}

bool policy_folder_survey(struct pool *pool, const char *folder, const char *override,
                          struct policy_folder_survey *out, struct error *err)
{
    struct texts projects = policy_folder_projects(pool, folder);
    bool ok = true;
    *out = (struct policy_folder_survey){0};
    LIST_EACH(project, &projects) {
        struct pairs policies = policies_of(pool, folder, *project);
        LIST_EACH(policy, &policies) {
            ok &= survey_one(pool, *project, policy->value, override, out, err);
        }
    }
    return ok;
}
