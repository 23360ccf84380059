/* The operations, as calls to a service. */
#pragma once

#include "cli/client/client.h"
#include "cli/operations.h"
#include "store/blobs/blobs.h"

struct remote {
    struct client client;
    struct workspace workspace; /* made when it is first needed */
    struct blobs blobs;
    json_t *report;        /* of the run that the service last told of */
    bool has_more_to_come; /* that run is yet to be published */
    struct pool run_pool;  /* of that run alone, since a long wait brings thousands */
};

extern const struct operations remote_operations;

/* Makes a request that is answered with a run. If it fails, `out` stays as it was. */
bool remote_call_for_run(struct remote *remote, struct call *request, struct run *out,
                         struct error *err);
/* The same for /v1/runs/NAME and then `rest`. With a `body`, whose reference it takes, a POST. */
bool remote_ask(struct remote *remote, const char *name, const char *rest, json_t *body,
                struct run *out, struct error *err);
bool remote_misunderstood(const struct remote *remote, struct error *err);

/* Those of the operations that have files of their own. */
bool remote_make(struct invocation *call, bool is_job, struct run *out, struct error *err);
run_operation remote_retry, remote_wait, remote_release;
/* After a decision that may have made the run due at its automatic destinations. */
bool remote_await_publishing(struct remote *remote, struct run *run, struct error *err);
bool remote_list(struct invocation *call, struct run_page *out, struct error *err);
