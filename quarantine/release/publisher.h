/* Running a destination's commands on a run's files. It records nothing. */
#pragma once

#include "quarantine/verify/evaluation.h"

/* The one that publishes to an s3:// address, with our own helper and the caller's credentials. */
bool publisher_for_bucket(struct pool *pool, const char *address, bool may_replace,
                          struct publisher *out, struct error *err);
/* The policy's of that name, with `to` turned into commands. */
bool publisher_find(struct pool *pool, const struct policy *policy, const char *run_id,
                    const char *name, struct publisher *out, struct error *err);

struct publisher_result {
    int exit_code; /* -1 if nobody knows what it did: it was killed, ran out of time, or says so */
    const char *address; /* the last line of its standard output, or NULL */
    const char *problem; /* unless it exited zero */
};

/* A publisher, made ready for one run. */
struct publishing {
    struct evaluation *evaluation;
    struct publisher publisher;
    struct pairs environment;
    struct pairs secrets;
    struct artifacts files;
};

/* These two do all that can fail before anything is sent. The first finds the secrets. */
bool publishing_prepare(struct evaluation *evaluation, struct publisher publisher,
                        const char *address, struct publishing *out, struct error *err);
/* Until this has succeeded, the commands find an empty folder. */
bool publishing_copy_files(struct publishing *publishing, struct error *err);
/* For a bucket: whether `publish` would go ahead. It needs no files, and writes nothing. */
bool publishing_probe(const struct publishing *publishing, struct error *err);
struct publisher_result publishing_run(const struct publishing *publishing,
                                       const struct texts *command);
