/* What an oracle found in the sample, and later builds should keep. Private to cli/devkit. */
#pragma once

#include "cli/devkit/draft.h"
#include "store/records/run.h"

/* Sets the options of a `package` or `structure` entry from the run's last round. False if none. */
bool pin_facts(struct pool *pool, const struct run *run, struct draft_output *output);
