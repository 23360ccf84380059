/*
 * On one machine the kernel knows best who is alive. So a lease is a lock on one byte of the lock
 * file: it lapses at once with its process, and a pin needs no room on a full disk.
 */
#include "base/os/fd.h"
#include "base/os/interrupt.h"
#include "store/ledger/sqlite/database.h"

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

static bool is_locked(const struct database *database, enum kind kind, const char *name)
{
    struct flock byte = byte_for(kind, name, F_WRLCK);
    return fcntl(database->lock_fd, F_OFD_GETLK, &byte) != 0 || byte.l_type != F_UNLCK;
}

static const struct database *database_of(const struct ledger *ledger)
{
    return ledger->session;
}

static bool take(struct lease *lease, bool *out_is_taken, struct error *err)
{
    const struct ledger *ledger = lease->ledger;
    /* A descriptor of its own, so that it counts within this process too. */
    AUTO_CLOSE int fd = openat(database_of(ledger)->dir_fd, "lock", O_RDWR | O_CLOEXEC);
    if (fd < 0 || !set_lock(fd, byte_for(KIND_LEASE, lease->name, F_WRLCK))) {
        return errno == EAGAIN || error_errno(err, "cannot lock the store %s", ledger->name);
    }
    /* An attempt that is not on record has no row: its first lease is 0, and writes nothing. */
    *out_is_taken = sql_number(
        ledger, "UPDATE attempts SET fence = fence + 1 WHERE attempt_id = $1 RETURNING fence",
        VALUES(lease->name), &lease->fence, err);
    lease->fd = *out_is_taken ? fd_take(&fd) : -1;
    return *out_is_taken;
}

static bool is_current(const struct lease *lease, bool *out, struct error *err)
{
    int64_t fence = 0;
    bool ok = sql_number(lease->ledger, "SELECT fence FROM attempts WHERE attempt_id = $1",
                         VALUES(lease->name), &fence, err);
    *out = fence == lease->fence;
    return ok;
}

static void end(struct lease *lease)
{
    fd_close(&lease->signal_fd);
    fd_close(&lease->fd);
}

bool file_lease_is_held(const struct database *database, const char *name)
{
    return is_locked(database, KIND_LEASE, name);
}

static const char *cancel_pipe(struct pool *pool, const char *attempt_id)
{
    return pool_format(pool, "work/%s/cancel", attempt_id);
}

/* A pipe that raises SIGIO. A process id would be no use across namespaces, and could be stale. */
static void start_listening(struct lease *lease)
{
    AUTO_POOL pool = {0};
    const char *path = cancel_pipe(&pool, lease->name);
    int dir_fd = database_of(lease->ledger)->dir_fd;
    interrupt_arm();
    mkfifoat(dir_fd, path, 0600);
    fd_close(&lease->signal_fd);
    lease->signal_fd = openat(dir_fd, path, O_RDWR | O_CLOEXEC);
    fcntl(lease->signal_fd, F_SETOWN, getpid());
    fcntl(lease->signal_fd, F_SETFL, O_ASYNC);
}

static void interrupt(const struct ledger *ledger, const char *name)
{
    AUTO_POOL pool = {0};
    AUTO_CLOSE int fd = openat(database_of(ledger)->dir_fd, cancel_pipe(&pool, name),
                               O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    fd_write_all(fd, "", 1);
}

static bool pin(const struct ledger *ledger, const char *name, struct error *err)
{
    bool ok = database_lock(ledger, err) &&
              (set_lock(database_of(ledger)->lock_fd, byte_for(KIND_PIN, name, F_RDLCK)) ||
               error_errno(err, "cannot lock the store %s", ledger->name));
    database_unlock(ledger);
    return ok;
}

static void unpin(const struct ledger *ledger, const char *name)
{
    set_lock(database_of(ledger)->lock_fd,
             name ? byte_for(KIND_PIN, name, F_UNLCK) : (struct flock){.l_type = F_UNLCK});
}

static bool is_pinned(const struct ledger *ledger, const char *name)
{
    return is_locked(database_of(ledger), KIND_PIN, name);
}

const struct lease_driver file_leases = {
    take, is_current, end, start_listening, interrupt, pin, unpin, is_pinned,
};
