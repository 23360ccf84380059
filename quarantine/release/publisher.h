/* Running a destination's commands on a run's files. It records nothing. */
#pragma once

#include "quarantine/verify/evaluation.h"

/* The one that publishes to an s3:// address, with our own helper and the caller's credentials. */
struct publisher publisher_for_bucket(struct pool *pool, const char *address, bool may_replace);
/* The policy's of that name, with `to` turned into commands. */
bool publisher_find(struct pool *pool, const struct policy *policy, const char *run_id,
                    const char *name, struct publisher *out, struct error *err);

struct publisher_result {
    int exit_code; /* -1 if it was killed or ran out of time, so that nobody knows what it did */
    const char *address; /* the last line of its standard output, or NULL */
    const char *problem; /* unless it exited zero */
};

/* A publisher, made ready for one run. */
struct publishing {
    struct evaluation *evaluation;
    struct publisher publisher;
    struct pairs environment;
    struct pairs secrets;
};

/* Does all that can fail before anything is sent: finds the secrets, and copies the files. */
bool publishing_prepare(struct evaluation *evaluation, struct publisher publisher,
                        const char *address, struct publishing *out, struct error *err);
struct publisher_result publishing_run(const struct publishing *publishing,
                                       const struct texts *command);
