/* A job's two ways to the network, and the secrets that go out by them instead of to the job. */
#pragma once

#include "quarantine/verify/evaluation.h"
#include "runner/job/job.h"
#include "runner/network/client.h"

/* Whether the downloads must wait until the secrets have been issued. */
bool network_fetch_needs_secrets(const struct job_policy *policy);
/* Brings the policy's downloads into the store. */
bool network_fetch(struct evaluation *evaluation, const struct pairs *secrets, struct job *job,
                   struct error *err);

/* Starts a broker for any sandbox, and equips `job` for it. See client.h for the later steps. */
bool network_open(struct evaluation *evaluation, const struct network_rules *allowed,
                  const struct pairs *secrets, struct job *job, struct broker *out,
                  struct error *err);
