/* Putting files through a policy's oracles without recording anything. Private to cli/devkit. */
#pragma once

#include "oracles/protocol.h"
#include "quarantine/verify/evaluation.h"

/* Takes `paths` in unless that is NULL, and runs the verifiers but malware: no oracle needs it. */
bool trial_inspect(struct evaluation *evaluation, const struct texts *paths, struct error *err);
/* A new round with the attempt's present policy: the verifiers' records kept, the oracles anew. */
bool trial_run_oracles(struct evaluation *evaluation, struct error *err);
/* Stages a plugin that is named on the command line, and asks what it is. Sets its `use`. */
bool trial_describe(struct evaluation *evaluation, const char **plugin, struct answer *out,
                    struct error *err);
