/*
 * Whoever works on an attempt has its lease. A lease lapses when its holder dies, and recovery is
 * taking it over. Each taking raises the attempt's fencing number, which every append by a holder
 * checks: one who only seemed dead can add nothing.
 *
 * A pin is a shared lease, which only keeps garbage collection away.
 */
#pragma once

#include "store/ledger/ledger.h"

/* Zeroed, it is not held. */
struct lease {
    const char *attempt_id; /* borrowed */
    int64_t fence;
    int fd;
    int signal_fd;
};

/* ERROR_REFUSED while somebody else has it. The attempt need not be on record yet. */
bool lease_take(struct ledger *ledger, const char *attempt_id, struct lease *out,
                struct error *err);
void lease_end(struct lease *lease);
/* True too if it cannot be told, so that a running job is never recovered. */
bool lease_is_held(const struct ledger *ledger, const char *attempt_id);

/* From now on lease_interrupt reaches this process (see interrupt.h). Needs the attempt's
 * workspace. */
void lease_listen(const struct ledger *ledger, struct lease *lease);
void lease_interrupt(const struct ledger *ledger, const char *attempt_id);

/*
 * Pins an attempt's bytes, a blob or an image, by id or digest, until the store is closed. Look for
 * them afterwards: they may have gone already. Not in a transaction.
 */
bool lease_pin(const struct ledger *ledger, const char *name, struct error *err);
void lease_unpin(const struct ledger *ledger, const char *name);
void lease_unpin_all(const struct ledger *ledger);
/* Whether it is pinned through another connection. Inside a transaction, a "no" lasts until that
 * ends. */
bool lease_is_pinned(const struct ledger *ledger, const char *name);
