/* Who may do what. The store's own user may do everything; a client of the service has a role. */
#pragma once

#include "quarantine/gate.h"

enum audience {
    PUBLIC,
    MEMBERS,    /* read a project's runs, and release those that have passed */
    SUBMITTERS, /* send files */
    RUNNERS,    /* send jobs */
    REVIEWERS,  /* read held bytes, and decide on runs */
    ADMINS,     /* delete a run's bytes early */
};

/* These fail with ERROR_FORBIDDEN. The gate's operations call them; a front may too, to refuse
 * early. */
bool permission_check_role(const struct caller *caller, enum audience audience, struct error *err);
bool permission_check_cancel(const struct caller *caller, const struct run *run, struct error *err);
bool permission_check_retry(const struct caller *caller, const struct run *run, struct error *err);
