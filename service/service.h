/*
 * The service has one process with many threads, which speaks HTTP and uses the ledger. Whatever
 * runs a job or a check is left to a worker, a process of its own (see work/task.h).
 *
 * Its threads are never joined: they end with the process, once it has drained.
 */
#pragma once

#include "report/attest/key.h"
#include "service/http/listener.h"
#include "service/http/shares.h"
#include "service/identity/issuers.h"
#include "service/notifier.h"
#include "service/settings.h"
#include "service/stores.h"
#include "store/node/workspace.h"

#include <semaphore.h>
#include <stdatomic.h>

enum phase {
    PHASE_OPEN,
    PHASE_DRAINING, /* it takes no new runs, and starts none */
    PHASE_CLOSING,  /* it takes no new requests */
};

enum {
    RUN_NOTIFIERS = 256
};

struct service {
    struct pool pool;
    struct settings settings;
    struct stores stores;
    struct workspace workspace; /* holding it makes us the folder's only service */
    struct listener listener;
    struct key signing_key;
    struct issuers issuers;
    struct engines *engines;
    struct notifier news;        /* signalled when any run or the queue may have changed */
    struct notifier has_garbage; /* asks for a collection now */
    struct notifier run_notifiers[RUN_NOTIFIERS];
    _Atomic enum phase phase;

    sem_t helper_turns;   /* for requests that start short-lived helpers */
    sem_t reverify_turns; /* for those that need a worker for long */
    struct shares shares;
    atomic_int claims_under_way;
    atomic_int runs_at_work;
    atomic_int arrivals; /* requests that have a place in the queue kept for them */
    atomic_int requests;
    atomic_llong replies[6]; /* by the first digit of their status */
    atomic_llong webhook_failures;
    atomic_llong rechecks[2]; /* by whether they were finished */
};

/* Signalled when this attempt or the phase may have changed. Few others share it, so that the end
 * of one run does not send every waiting client to the ledger. */
struct notifier *service_notifier_for(struct service *service, const char *attempt_id);
/* Starts a thread that lasts as long as the process. */
bool service_spawn(void *(*work)(void *context), void *context, struct error *err);
