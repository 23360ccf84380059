/*
 * The policies that the operator has installed for the service: FOLDER/PROJECT/NAME.yaml, .yml or
 * .json. Where FOLDER has no folder for the default project, that one's are in FOLDER itself.
 */
#pragma once

#include "quarantine/policy/policy.h"

/* Sorted. */
struct texts policy_folder_names(struct pool *pool, const char *folder, const char *project);
bool policy_folder_find(struct pool *pool, const char *folder, const char *project,
                        const char *name, const char **out_path, struct error *err);
/* Whether its jobs get secrets or the network with nobody's approval. */
bool policy_folder_grants_unasked(const struct policy *policy);
/* ERROR_POLICY if it would hand secrets or the network to any command that a client sends. */
bool policy_folder_check_safe(const struct policy *policy, const char *name, struct error *err);

struct installed_policy {
    const char *project;
    const char *path;
    const char *signatures; /* NULL if it scans for no malware */
    struct texts yara;
};

struct policy_folder_survey {
    LIST_OF(struct installed_policy);
    struct texts signatures; /* the folders that the policies scan with, each once */
    struct texts faults;     /* why a file that looks like a policy is none */
};

/* Reads every policy. Fails for an unsafe one, but surveys the rest. `override` may be NULL. */
bool policy_folder_survey(struct pool *pool, const char *folder, const char *override,
                          struct policy_folder_survey *out, struct error *err);
