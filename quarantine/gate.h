/*
 * What can be done with Holdgate. The command line and the service are fronts over these.
 *
 * A function here fails when the call was wrong or Holdgate could not work. A job that fails, or
 * an artifact that is rejected, is no error: it is the state of the run that comes back.
 */
#pragma once

#include "store/ledger/queue.h"
#include "store/ledger/tokens.h"
#include "store/store.h"

struct caller {
    const char *actor;
    /*
     * A client of the service sees one project. The store's own user has none, and sees them all.
     */
    const char *project;
    bool is_client; /* of the service: its work is queued, and it never decides on its own runs */
    enum role role; /* of a client */
    struct origin origin;
    /* If set, a decision counts only under this name, and on the run as it was at this version. */
    const char *shown_actor;
    int64_t shown_version;
};

struct gate;

/* Signs for a release. Attestations are made above this layer, so a front end supplies it. */
struct attester {
    bool (*attest)(const struct gate *gate, const struct run *run, const char *predicate,
                   struct buffer *out, struct error *err);
    const char *key_path;
    const char *signer;
    const char *predicate; /* for an address that the caller names; NULL for no attestation */
};

struct gate {
    struct pool *pool;
    struct store *store;        /* NULL for gate_scan */
    const char *store_location; /* also without a store: a service there may lend its engine */
    const char *signatures;     /* overrides the policy's; may be NULL */
    const char *policies;       /* this node's folder of them, in the service */
    struct caller caller;
    int echo_fd; /* where a job's output is shown as it comes, or -1 */
    struct inspector
        *inspector;            /* if set, it is used for every run, and so loads the engine once */
    struct ledger *scan_cache; /* where gate_scan reuses and keeps results; may be NULL */
    struct attester attester;
};

/* These find only the runs that the caller may see. For `name`, see ledger_find. */
bool gate_load(const struct gate *gate, struct pool *pool, const char *name, struct run *out,
               struct error *err);
/* Its bytes then cannot expire while the store is open. Not in a transaction. */
bool gate_load_pinned(const struct gate *gate, struct pool *pool, const char *name, struct run *out,
                      struct error *err);
bool gate_status(const struct gate *gate, struct pool *pool, const char *name,
                 struct run_status *out, struct error *err);
bool gate_list(const struct gate *gate, struct pool *pool, const struct run_filter *filter,
               struct run_page *out, struct error *err);

struct release_target {
    const char *path;
    bool may_replace;
    struct texts publish; /* the names of the policy's destinations, besides or instead */
};

/* Files that were taken in on another machine, and whose bytes are staged already. */
struct manifest {
    struct artifacts artifacts;
    struct artifacts inputs;
    struct digest receipt;    /* another sandbox's receipt, if there is one */
    struct findings findings; /* of the sender's intake: what it left out, and setuid files */
};

#define STDIN_INPUT "stdin"

struct order {
    const char *policy_path;  /* NULL for the default policy */
    struct texts command;     /* for gate_run */
    struct texts paths;       /* for gate_submit and gate_scan */
    const char *receipt_path; /* for gate_submit: another sandbox's receipt; may be NULL */
    struct texts inputs;      /* each PATH or NAME=PATH */
    struct pairs from;        /* the names of input folders, and the runs that fill them */
    struct pairs classifications;
    const char *stdin_path; /* becomes the input STDIN_INPUT, and the job's standard input */
    const char *stdin_name; /* or the name of another input that is */
    struct pairs environment;
    struct pairs limits;
    int64_t start_within_ms;
    struct pairs parameters;
    struct pairs labels;
    struct texts skipped; /* the names of verifiers */
    const char *purpose;
    const char *model;
    const char *idempotency_key;
    bool is_draft; /* record the job with its policy and inputs, and do not start it */
    const struct manifest *delivered;  /* by a client of the service, in place of paths */
    struct release_target destination; /* if it has a path, it is checked before any work is done */
};

bool gate_run(const struct gate *gate, const struct order *order, struct run *out,
              struct error *err);
bool gate_submit(const struct gate *gate, const struct order *order, struct run *out,
                 struct error *err);
/* Intake and verifiers, with nothing kept. */
bool gate_scan(const struct gate *gate, const struct order *order, struct run *out,
               struct error *err);
/* Executes a frozen request, once. ERROR_REFUSED, with the run in `out`, if its state does not
 * allow it. */
bool gate_start(const struct gate *gate, const char *name, struct run *out, struct error *err);
/*
 * A new attempt. After one that may have had remote effects, it needs `is_reconciled`. For a client
 * of the service it is only queued.
 */
bool gate_retry(const struct gate *gate, const char *name, bool is_reconciled, struct run *out,
                struct error *err);

/* Sees through an attempt that was claimed from the queue, from wherever it had got to. */
bool gate_work(const struct gate *gate, struct claim *claim, struct run *out, struct error *err);
/* Returns at once. The run's owner acts on it, or else the next gate_recover does. */
bool gate_request_cancel(const struct gate *gate, const char *name, struct run *out,
                         struct error *err);
/* Returns once the run's processes are gone. */
bool gate_cancel(const struct gate *gate, const char *name, struct run *out, struct error *err);

struct wait_options {
    int64_t deadline_ms; /* monotonic */
    bool is_for_people;  /* a reviewer or an approver is waited for too */
};

bool wait_goes_on(struct wait_options wait, enum state state, bool is_under_way);
/* Returns when there is nothing more to wait for, or at the deadline. */
bool gate_wait(const struct gate *gate, const char *name, struct wait_options wait, struct run *out,
               struct error *err);

/* Finishes what dead processes left behind: their runs, credentials and temporary files. */
void gate_recover(const struct gate *gate);

/* Who is at the keyboard: HOLDGATE_ACTOR, or the user's name. */
const char *local_actor(struct pool *pool);
/* What the usual CI variables say. */
struct origin local_origin(struct pool *pool);
