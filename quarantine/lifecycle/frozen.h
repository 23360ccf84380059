/* Comparing a request that was frozen with what this machine has now. */
#pragma once

#include "quarantine/gate.h"

/* The path of a policy, one of its files or an input that is no longer as it was; or NULL. */
const char *frozen_changed_source(const struct gate *gate, const struct request *request);
/* Where this node has the request's policy. Another node may have had it elsewhere. */
const char *frozen_policy_folder(const struct gate *gate, const struct request *request);
/* POLICIES/PROJECT; or POLICIES itself, for a default project that has no folder. */
const char *project_policy_folder(struct pool *pool, const char *policies, const char *project);
