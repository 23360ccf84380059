/*
 * On one machine the kernel knows best who is alive. So a lease is a lock on one byte of the lock
 * file: it lapses at once with its process, and a pin needs no room on a full disk.
 */
#include "store/ledger/lease.h"

#include "base/os/fd.h"
#include "base/os/interrupt.h"
#include "store/ledger/sqlite/sql.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum kind {
    KIND_PIN,
    KIND_LEASE,
};

static struct flock byte_for(enum kind kind, const char *name, short type)
{
    enum {
        OFFSET_HEX_LENGTH = 15
    };
    struct digest digest = digest_of(name, strlen(name));
    digest.hex[OFFSET_HEX_LENGTH] = '\0';
    return (struct flock){
        .l_type = type, .l_start = 2 * strtoll(digest.hex, NULL, 16) + kind, .l_len = 1};
}

static bool set_lock(int fd, struct flock byte)
{
    return fcntl(fd, F_OFD_SETLK, &byte) == 0;
}

static bool is_locked(const struct ledger *ledger, enum kind kind, const char *name)
{
    struct flock byte = byte_for(kind, name, F_WRLCK);
    return fcntl(ledger->lock_fd, F_OFD_GETLK, &byte) != 0 || byte.l_type != F_UNLCK;
}

static bool read_fence(const struct ledger *ledger, const char *attempt_id, int64_t *out,
                       struct error *err)
{
    AUTO_POOL pool = {0};
    const char *fence = NULL;
    bool ok = sql_text(ledger, &pool, "SELECT fence FROM attempts WHERE attempt_id = ?1",
                       SQL_TEXTS(attempt_id), &fence, err);
    *out = fence ? strtoll(fence, NULL, 10) : 0;
    return ok;
}

/* An attempt that is not on record has no row, so its first lease is number 0 and writes nothing.
 */
static bool raise_fence(struct ledger *ledger, struct lease *lease, struct error *err)
{
    return ledger_begin(ledger, err) &&
           ledger_end(ledger,
                      sql_change(ledger,
                                 "UPDATE attempts SET fence = fence + 1 WHERE attempt_id = ?1",
                                 SQL_TEXTS(lease->attempt_id), err) &&
                          read_fence(ledger, lease->attempt_id, &lease->fence, err),
                      err);
}

bool lease_take(struct ledger *ledger, const char *attempt_id, struct lease *out, struct error *err)
{
    /* A descriptor of its own, so that it counts within this process too. */
    AUTO_CLOSE int fd = openat(ledger->dir_fd, "lock", O_RDWR | O_CLOEXEC);
    if (fd < 0 || !set_lock(fd, byte_for(KIND_LEASE, attempt_id, F_WRLCK))) {
        return errno == EAGAIN
                   ? error_set(err, ERROR_REFUSED, "another process is working on %s", attempt_id)
                   : error_errno(err, "cannot lock the store %s", ledger->path);
    }
    struct lease lease = {attempt_id, .signal_fd = -1};
    if (!raise_fence(ledger, &lease, err)) {
        return false;
    }
    lease.fd = fd_take(&fd);
    *out = lease;
    return true;
}

bool lease_check_fence(const struct ledger *ledger, const struct lease *lease, struct error *err)
{
    int64_t fence = 0;
    return read_fence(ledger, lease->attempt_id, &fence, err) &&
           (fence == lease->fence ||
            error_set(err, ERROR_CONFLICT, "another process has taken over %s", lease->attempt_id));
}

void lease_end(struct lease *lease)
{
    if (lease->attempt_id) {
        fd_close(&lease->signal_fd);
        fd_close(&lease->fd);
        lease->attempt_id = NULL;
    }
}

bool lease_is_held(const struct ledger *ledger, const char *attempt_id)
{
    return is_locked(ledger, KIND_LEASE, attempt_id);
}

static const char *cancel_pipe(struct pool *pool, const char *attempt_id)
{
    return pool_format(pool, "work/%s/cancel", attempt_id);
}

/* A pipe that raises SIGIO. A process id would be no use across namespaces, and could be stale. */
void lease_listen(const struct ledger *ledger, struct lease *lease)
{
    AUTO_POOL pool = {0};
    const char *path = cancel_pipe(&pool, lease->attempt_id);
    interrupt_arm();
    mkfifoat(ledger->dir_fd, path, 0600);
    lease->signal_fd = openat(ledger->dir_fd, path, O_RDWR | O_CLOEXEC);
    fcntl(lease->signal_fd, F_SETOWN, getpid());
    fcntl(lease->signal_fd, F_SETFL, O_ASYNC);
}

void lease_interrupt(const struct ledger *ledger, const char *attempt_id)
{
    AUTO_POOL pool = {0};
    AUTO_CLOSE int fd =
        openat(ledger->dir_fd, cancel_pipe(&pool, attempt_id), O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    fd_write_all(fd, "", 1);
}

bool lease_pin(const struct ledger *ledger, const char *name, struct error *err)
{
    bool ok =
        sql_lock(ledger, err) && (set_lock(ledger->lock_fd, byte_for(KIND_PIN, name, F_RDLCK)) ||
                                  error_errno(err, "cannot lock the store %s", ledger->path));
    sql_unlock(ledger);
    return ok;
}

void lease_unpin(const struct ledger *ledger, const char *name)
{
    set_lock(ledger->lock_fd, byte_for(KIND_PIN, name, F_UNLCK));
}

void lease_unpin_all(const struct ledger *ledger)
{
    set_lock(ledger->lock_fd, (struct flock){.l_type = F_UNLCK});
}

bool lease_is_pinned(const struct ledger *ledger, const char *name)
{
    return is_locked(ledger, KIND_PIN, name);
}
