/* The commands as they work under --server. They print and exit as the local ones do. */
#pragma once

#include "cli/client/client.h"
#include "cli/command.h"
#include "store/blobs/blobs.h"

struct remote {
    struct invocation *call;
    struct client client;
    struct workspace workspace; /* made when it is first needed */
    struct blobs blobs;
    struct run run;       /* as the service last reported it */
    struct pool run_pool; /* of that report alone, since a long wait brings thousands */
};

typedef bool remote_fn(struct remote *remote, struct error *err);

remote_fn remote_run, remote_submit, remote_retry, remote_wait, remote_release;
remote_fn remote_list, remote_show, remote_logs, remote_cat, remote_diff;
remote_fn remote_review, remote_approve, remote_cancel, remote_reverify, remote_rollback,
    remote_attest;

/* Makes a call that is answered with a run, and takes that in. */
bool remote_call_for_run(struct remote *remote, struct call *call, struct error *err);
/* The same for /v1/runs/NAME and then `rest`. With a `body`, whose reference it takes, a POST. */
bool remote_ask(struct remote *remote, const char *name, const char *rest, json_t *body,
                struct error *err);
/* For a failure: looks the run up, and exits by its state if that was the cause. */
bool remote_fail_by_state(struct remote *remote, const char *name, struct error *err);
/* Prints what the job wrote: all of it on standard error, or each stream on its like. */
bool remote_print_logs(struct remote *remote, FILE *for_stdout, struct error *err);
