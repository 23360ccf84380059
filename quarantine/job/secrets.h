/* Keeping the values of declared secrets out of the store. */
#pragma once

#include "quarantine/verify/evaluation.h"

bool secret_from_environment(struct pool *pool, const char *name, struct pairs *secrets,
                             struct error *err);
/* Adds those that have no `issue` command. Fails if the request itself would store one of them. */
bool secrets_from_environment(struct evaluation *evaluation, struct pairs *secrets,
                              struct error *err);
/* That check alone, on those that are set, for a request that is only being frozen. */
bool secrets_check_request(struct evaluation *evaluation, struct error *err);
/* Fails for a value that is too short to tell from ordinary text. */
bool secret_check_value(const char *name, const char *value, struct error *err);

/* Looks through staged artifacts at every depth, and marks those that hold a secret as purged. */
bool secrets_screen(struct evaluation *evaluation, const struct pairs *secrets,
                    struct artifacts *artifacts, struct intake_notes *notes, struct error *err);
/* Both checks for files that were made elsewhere, with the values that the environment has. */
bool secrets_screen_submission(struct evaluation *evaluation, struct error *err);
