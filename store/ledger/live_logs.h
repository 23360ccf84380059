/*
 * What a running job has printed so far, for readers on any node. It goes when the receipt comes.
 */
#pragma once

#include "store/ledger/lease.h"

/* In a transaction of its own, which does not wait for a database that has gone away. */
bool live_logs_add(struct ledger *ledger, const struct lease *lease, size_t stream, int64_t offset,
                   const void *bytes, size_t size, struct error *err);
/* Appends all that there is from `offset` on. */
bool live_logs_read(const struct ledger *ledger, const char *attempt_id, size_t stream,
                    int64_t offset, struct buffer *out, struct error *err);
