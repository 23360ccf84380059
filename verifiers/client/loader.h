/*
 * Getting workers from a loader, which holds the engine. The service keeps resident loaders, and
 * any command on its store borrows from them. Otherwise a command starts one for itself.
 */
#pragma once

#include "runner/helper.h"
#include "store/node/workspace.h"
#include "verifiers/protocol.h"

struct engine_config {
    const char *signatures;     /* NULL for no malware scan */
    const char *store_location; /* where there may be a service to borrow from; may be NULL */
    const struct workspace *workspace;
    bool defers_windows; /* in a loader of our own; see inspection_setup */
};

/* Zeroed, it is stopped. */
struct loader_link {
    struct digest folder;      /* of the path of its signatures */
    struct digest fingerprint; /* of its engine, as it was when we connected */
    struct helper own;
    bool defers_windows;
    bool is_borrowed;
    struct channel control;

    bool has_worker;
    struct channel worker;
    int worker_stderr_fd;
    bool has_been_greeted;
};

/* Whether a service seems to have these signatures loaded. */
bool loader_is_served(const char *store_location, const struct digest *fingerprint);
/* Returns at once, so that the engine loads while the caller does other things. */
bool loader_ask_for_worker(struct loader_link *link, const struct engine_config *config,
                           struct error *err);
void loader_dismiss_worker(struct loader_link *link);
void loader_stop(struct loader_link *link);

enum fault_source {
    FAULT_SOURCE_WORKER, /* the loader can start another */
    FAULT_SOURCE_LOADER,
    FAULT_SOURCE_DEFERRAL, /* the worker needs the signatures that were left out */
    FAULT_SOURCE_SERVICE,  /* the service has gone away, which says nothing about the artifacts */
};

/* After `cause` on the worker's channel: gives the worker up, and says what became of it. */
enum fault_source loader_diagnose(struct loader_link *link, struct pool *pool,
                                  const struct error *cause, struct helper_failure *out);

/* The name of the service's workspace, in which it listens. */
#define SERVICE_WORKSPACE "service"

/*
 * Starts a resident loader, which answers with signature_info when it has loaded. Borrowers can
 * queue up at once. It stops lending when its channel is shut down, and ends with its last worker.
 */
bool loader_start_resident(const struct workspace *service, const char *signatures,
                           const struct digest *fingerprint, struct helper *out, struct error *err);
/* Takes its socket away. */
void loader_withdraw(const struct workspace *service, const struct digest *fingerprint);
