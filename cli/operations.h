/*
 * What the commands do to runs. local.c does it on a store, and client/operations.c asks a service.
 * Each takes the rest of what it needs from the call's arguments, and prints nothing of its own.
 */
#pragma once

#include "cli/invocation.h"
#include "quarantine/release/rollback.h"
#include "quarantine/review/review.h"
#include "report/boundary.h"
#include "report/diff/comparison.h"

/* `out` is good until the next operation, and may be what `name` points into. */
typedef bool run_operation(struct invocation *call, const char *name, struct run *out,
                           struct error *err);

struct operations {
    /* These two return when the run's checks have ended. */
    bool (*make)(struct invocation *call, bool is_job, struct run *out, struct error *err);
    run_operation *retry;

    run_operation *load;
    run_operation *wait;    /* with no name, it goes on from the run in `out` */
    run_operation *release; /* if it fails, `out` is still a run if it was one */
    bool (*publish)(struct invocation *call, const char *name, const char *target, struct run *out,
                    struct error *err); /* the same */
    run_operation *settle;
    run_operation *cancel;
    run_operation *expire;
    run_operation *review;
    run_operation *approve;
    run_operation *reverify;
    bool (*rollback)(struct invocation *call, const char *name, struct run *out,
                     struct recall *out_recall, struct error *err);

    bool (*list)(struct invocation *call, struct run_page *out, struct error *err);
    /* The names that `make` takes, from a service or under --policies. */
    bool (*policies)(struct invocation *call, struct texts *out, struct error *err);
    bool (*boundary)(struct invocation *call, const char *name, struct boundary *out,
                     struct error *err);
    bool (*diff)(struct invocation *call, const char *before, const char *after,
                 struct comparison *out, struct error *err);

    /* Of the run that the last operation gave. */
    struct texts (*warnings)(const struct invocation *call, const struct run *run);
    /* The service's, or NULL. */
    const char *(*address)(const struct invocation *call);

    /*
     * These give a new reference to a document. That of `cat` lacks the text, which goes to `sink`.
     */
    json_t *(*report)(const struct invocation *call, const struct run *run);
    bool (*logs)(struct invocation *call, const char *name, json_t **out, struct error *err);
    bool (*attest)(struct invocation *call, const char *name, json_t **out, struct error *err);
    bool (*cat)(struct invocation *call, const char *name, const char *path,
                const struct text_sink *sink, json_t **out, struct error *err);
};

extern const struct operations local_operations;

/* The decision and the reason that `review` was given. */
bool review_from_arguments(const struct arguments *arguments, struct review *out,
                           struct error *err);
enum approval_choice approval_from_arguments(const struct arguments *arguments);
