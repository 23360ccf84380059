/* The commands with which people decide: what they share with their remote forms. */
#pragma once

#include "cli/command.h"
#include "quarantine/review/review.h"
#include "report/boundary.h"

bool review_from_arguments(const struct arguments *arguments, struct review *out,
                           struct error *err);
/* Shows what the job may do, and on a terminal asks. */
bool confirm_approval(const struct invocation *call, const struct boundary *boundary,
                      struct error *err);
