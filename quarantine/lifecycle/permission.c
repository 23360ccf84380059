#include "quarantine/lifecycle/permission.h"

#include "base/text/text.h"

static bool is_among(enum role role, enum audience audience)
{
    static const bool roles[][ROLE_ADMIN] = {
        [SUBMITTERS] = {[ROLE_SUBMITTER] = true, [ROLE_RUNNER] = true},
        [RUNNERS] = {[ROLE_RUNNER] = true},
        [REVIEWERS] = {[ROLE_REVIEWER] = true},
        [ADMINS] = {0},
    };
    return audience <= MEMBERS || role == ROLE_ADMIN || roles[audience][role];
}

bool permission_check_role(const struct caller *caller, enum audience audience, struct error *err)
{
    AUTO_POOL pool = {0};
    struct texts able = {0};
    if (!caller->is_client || is_among(caller->role, audience)) {
        return true;
    }
    for (enum role role = 0; role_names[role]; role++) {
        if (is_among(role, audience)) {
            LIST_ADD(&pool, &able, role_names[role]);
        }
    }
    error_record(err, ERROR_FORBIDDEN, "%s is a %s, and may not do this", caller->actor,
                 role_names[caller->role]);
    return error_advise(err, "it takes the role %s", texts_join(&pool, &able, " or "));
}

static bool is_own(const struct caller *caller, const struct run *run)
{
    return !caller->is_client ||
           (run->request.project && text_equal(run->request.actor, caller->actor));
}

bool permission_check_cancel(const struct caller *caller, const struct run *run, struct error *err)
{
    return is_own(caller, run) || is_among(caller->role, REVIEWERS) ||
           error_set(err, ERROR_FORBIDDEN,
                     "run %s is %s's, so only they or a reviewer may cancel it",
                     run->request.run_id, run->request.actor);
}

/* An attempt is its caller's. Were that somebody else, the maker could approve their own job. */
bool permission_check_retry(const struct caller *caller, const struct run *run, struct error *err)
{
    return is_own(caller, run) ||
           error_set(err, ERROR_FORBIDDEN, "only whoever sent run %s here may retry it",
                     run->request.run_id);
}
