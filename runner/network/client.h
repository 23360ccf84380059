/* The two ways to the network, each a program of its own: the broker and the fetcher. */
#pragma once

#include "base/text/redactor.h"
#include "runner/helper.h"
#include "runner/network/rule.h"
#include "store/blobs/blobs.h"
#include "store/records/receipt.h"
#include "store/records/request.h"

struct broker {
    struct helper helper;
    int log_fd; /* while the helper runs */
};

/* Returns once the broker is serving `listener_fd`. */
bool broker_start(struct broker *out, const struct network_rules *allowed, int listener_fd,
                  struct error *err);
/* Once the job is gone: stops the broker and puts its log in the receipt. */
void broker_finish(struct broker *broker, struct pool *pool, const struct redactor *redactor,
                   struct receipt *receipt);
void broker_stop(struct broker *broker);

/* Sees to it that `blobs` has these bytes, downloading them if it does not. */
bool fetch_pinned(struct pool *pool, const struct blobs *blobs, const char *url,
                  const struct digest *pinned, const struct limits *limits, struct error *err);
