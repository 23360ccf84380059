/* The two ways to the network, each a program of its own: the broker and the fetcher. */
#pragma once

#include "base/text/redactor.h"
#include "runner/helper.h"
#include "runner/job/job.h"
#include "runner/network/rule.h"
#include "store/blobs/blobs.h"
#include "store/records/receipt.h"
#include "store/records/request.h"

/* Where a sandbox has the broker's authority, and where Debian and Red Hat have their roots. */
#define BROKER_CA_PATH "/.holdgate-ca.pem"
#define SYSTEM_ROOTS                                                             \
    {                                                                            \
        "/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt" \
    }

/*
 * One broker serves one sandbox. The steps are broker_start, broker_equip, making the sandbox,
 * broker_serve, running it, and broker_finish. broker_stop is safe after any of them.
 */
struct broker {
    struct helper helper;
    int log_fd; /* while the helper runs */
    struct network_rules rules;
    const char *certificate; /* of its authority; NULL if no rule ends TLS */
};

/* The rules' pinned texts must be filled in. It is told only the secrets that they name. */
bool broker_start(struct broker *out, struct pool *pool, const struct network_rules *allowed,
                  const struct pairs *secrets, struct error *err);
/* Adds to a sandbox's variables and files. A credential's variable becomes its placeholder. */
void broker_equip(const struct broker *broker, struct pool *pool, struct job *job);
/* Returns once the broker is serving `listener_fd`. */
bool broker_serve(struct broker *broker, int listener_fd, struct error *err);
/*
 * Once the sandbox is empty: stops the broker and adds its log, which any failure leaves in doubt.
 */
void broker_finish(struct broker *broker, struct pool *pool, const struct redactor *redactor,
                   struct network_events *events, struct texts *failures);
void broker_stop(struct broker *broker);

/* Sees to it that `blobs` has these bytes, downloading them if not. The header may be NULL. */
bool fetch_pinned(struct pool *pool, const struct blobs *blobs, const char *url,
                  const char *credential_header, const struct digest *pinned,
                  const struct limits *limits, struct error *err);
