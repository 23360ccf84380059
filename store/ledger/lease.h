/*
 * Whoever works on an attempt has its lease. A lease lapses when its holder dies or falls silent,
 * and recovery is taking it over. Each taking raises the fencing number, which every append by a
 * holder checks: one who only seemed dead can add nothing. Work that only one node may do at a
 * time, such as posting webhooks, has a lease under a name of its own.
 *
 * A pin is a shared lease, which only keeps garbage collection away.
 */
#pragma once

#include "store/ledger/ledger.h"

/* Zeroed, it is not held. It must end before its store is closed. */
struct lease {
    const char *name; /* borrowed */
    const struct ledger *ledger;
    int64_t fence;
    /* The driver's. */
    int fd;
    int signal_fd;
    char holder[sizeof("0123456789abcdef")];
};

#define AUTO_LEASE CLEANUP(lease_end) struct lease

/* ERROR_REFUSED while somebody else has it. An attempt need not be on record yet. */
bool lease_take(struct ledger *ledger, const char *name, struct lease *out, struct error *err);
/* ERROR_CONFLICT if somebody has taken it over. */
bool lease_check(const struct lease *lease, struct error *err);
void lease_end(struct lease *lease);
/* True too if it cannot be told, so that a running job is never recovered. */
bool lease_is_held(const struct ledger *ledger, const char *name);

/*
 * From now on lease_interrupt reaches this process (see interrupt.h), and so does the loss of the
 * lease. Needs the attempt's workspace.
 */
void lease_listen(struct lease *lease);
void lease_interrupt(const struct ledger *ledger, const char *name);

/*
 * Pins an attempt's bytes, a blob or an image, by id or digest, until the store is closed. Look for
 * them afterwards: they may have gone already. Not in a transaction.
 */
bool lease_pin(const struct ledger *ledger, const char *name, struct error *err);
/* NULL for all. */
void lease_unpin(const struct ledger *ledger, const char *name);
/* Whether it is pinned through another connection. In a transaction, a "no" lasts until its end. */
bool lease_is_pinned(const struct ledger *ledger, const char *name);
