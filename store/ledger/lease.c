#include "store/ledger/lease.h"

#include "store/ledger/sql.h"

bool lease_take_within(const struct ledger *ledger, const char *name, struct lease *out,
                       struct error *err)
{
    struct lease lease = {name, ledger, .fd = -1, .signal_fd = -1};
    bool is_taken = false;
    if (!ledger->driver->leases->take(&lease, &is_taken, err)) {
        return false;
    }
    if (!is_taken) {
        return error_set(err, ERROR_REFUSED, "another process is working on %s", name);
    }
    *out = lease;
    return true;
}

bool lease_take(struct ledger *ledger, const char *name, struct lease *out, struct error *err)
{
    bool ok = ledger_begin(ledger, err) &&
              ledger_end(ledger, lease_take_within(ledger, name, out, err), err);
    if (!ok) {
        lease_end(out);
    }
    return ok;
}

bool lease_check(const struct lease *lease, struct error *err)
{
    const struct ledger *ledger = lease->ledger;
    bool is_current = false;
    return ledger->driver->leases->is_current(lease, &is_current, err) &&
           (is_current ||
            error_set(err, ERROR_CONFLICT, "another process has taken over %s", lease->name));
}

void lease_end(struct lease *lease)
{
    if (lease->name) {
        lease->ledger->driver->leases->end(lease);
        lease->name = NULL;
    }
}

bool lease_is_held(const struct ledger *ledger, const char *name)
{
    int64_t is_held = 0;
    return !sql_number(ledger, "SELECT 1 WHERE is_leased($1)", VALUES(name), &is_held,
                       &(struct error){0}) ||
           is_held;
}

void lease_listen(struct lease *lease)
{
    lease->ledger->driver->leases->listen(lease);
}

void lease_interrupt(const struct ledger *ledger, const char *name)
{
    ledger->driver->leases->interrupt(ledger, name);
}

bool lease_pin(const struct ledger *ledger, const char *name, struct error *err)
{
    return ledger->driver->leases->pin(ledger, name, err);
}

void lease_unpin(const struct ledger *ledger, const char *name)
{
    ledger->driver->leases->unpin(ledger, name);
}

bool lease_is_pinned(const struct ledger *ledger, const char *name)
{
    return ledger->driver->leases->is_pinned(ledger, name);
}
