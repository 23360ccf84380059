#include "verifiers/client/loader.h"

#include "base/os/clock.h"
#include "base/os/fd.h"
#include "base/os/folder.h"
#include "verifiers/client/signatures.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#define PROGRAM "holdgate-inspect"
#define ROLE "the inspection worker"
#define LARGEST_REPLY (256 * MIB)

/* ClamAV 1.5 loads nothing without its certificates, which this variable says where to find. */
static bool start_program(struct helper *out, struct error *err)
{
    AUTO_POOL pool = {0};
    struct pairs environment = {0};
    const char *certificates = getenv("CVD_CERTS_DIR");
    if (certificates) {
        pairs_set(&pool, &environment, "CVD_CERTS_DIR", certificates);
    }
    return helper_start(out, PROGRAM, pairs_to_environ(&pool, &environment), err);
}

/*
 * The name is the fingerprint, so whoever finds the socket has the same program and signatures.
 * It goes by a descriptor, since a store's path may be too long for an address.
 */
static struct sockaddr_un address_of(int folder_fd, const struct digest *fingerprint)
{
    struct sockaddr_un address = {AF_UNIX};
    snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/%s.sock", folder_fd,
             fingerprint->hex);
    return address;
}

bool loader_start_resident(const struct workspace *service, const char *signatures,
                           const struct digest *fingerprint, struct helper *out, struct error *err)
{
    AUTO_POOL pool = {0};
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    struct sockaddr_un address = address_of(service->fd, fingerprint);
    struct inspection_setup setup = {NULL, signatures != NULL, signatures, .is_resident = true};
    unlink(address.sun_path);
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof(address)) != 0 ||
        listen(fd, SOMAXCONN) != 0) {
        return error_errno(err, "cannot listen in %s", service->path);
    }
    return workspace_make_folder(service, &pool, "engine", &setup.scratch, err) &&
           start_program(out, err) &&
           channel_send(&out->channel, &inspection_setup_codec, &setup,
                        &(struct attached_fds){{fd}, 1}, err);
}

void loader_withdraw(const struct workspace *service, const struct digest *fingerprint)
{
    unlink(address_of(service->fd, fingerprint).sun_path);
}

bool loader_is_served(const char *store_location, const struct digest *fingerprint)
{
    AUTO_CLOSE int folder_fd =
        store_location ? workspace_visit(store_location, SERVICE_WORKSPACE) : -1;
    return folder_fd >= 0 && access(address_of(folder_fd, fingerprint).sun_path, F_OK) == 0;
}

static bool borrow(struct loader_link *link, const char *store_location)
{
    AUTO_CLOSE int folder_fd =
        store_location ? workspace_visit(store_location, SERVICE_WORKSPACE) : -1;
    AUTO_CLOSE int fd =
        folder_fd >= 0 ? socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0) : -1;
    struct sockaddr_un address = address_of(folder_fd, &link->fingerprint);
    link->is_borrowed = fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof(address)) == 0 &&
                        channel_peer_is_us(fd);
    if (link->is_borrowed) {
        link->control = (struct channel){fd_take(&fd), NO_DEADLINE, (size_t)KIB, true};
    }
    return link->is_borrowed;
}

static bool connect_loader(struct loader_link *link, const struct engine_config *config,
                           struct error *err)
{
    const char *path = config->signatures ? config->signatures : "";
    struct digest folder = digest_of(path, strlen(path));
    if (link->has_worker || !digest_equal(&folder, &link->folder)) {
        loader_stop(link);
    }
    if (link->is_borrowed || link->own.pid > 0) {
        return true;
    }
    link->folder = folder;
    link->fingerprint = signatures_fingerprint(config->signatures);
    if (borrow(link, config->store_location)) {
        return true;
    }
    bool ok = start_program(&link->own, err);
    link->control = link->own.channel;
    link->defers_windows = config->defers_windows;
    return ok;
}

bool loader_ask_for_worker(struct loader_link *link, const struct engine_config *config,
                           struct error *err)
{
    AUTO_POOL pool = {0};
    struct inspection_setup setup = {NULL, config->signatures != NULL, config->signatures,
                                     .defers_windows = config->defers_windows};
    if (!connect_loader(link, config, err) ||
        (!link->is_borrowed &&
         !workspace_make_folder(config->workspace, &pool, "inspect", &setup.scratch, err))) {
        return false;
    }
    int line[2] = {-1, -1};
    int words[2] = {-1, -1};
    link->has_worker = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, line) == 0 &&
                       pipe2(words, O_CLOEXEC | O_NONBLOCK) == 0;
    CLEANUP(attached_fds_close) struct attached_fds theirs = {{line[1], words[1]}, 2};
    if (!link->has_worker) {
        fd_close(&line[0]);
        return error_errno(err, "cannot make a socket pair");
    }
    link->worker = (struct channel){line[0], NO_DEADLINE, LARGEST_REPLY, true};
    link->worker_stderr_fd = words[0];
    /* If the loader has died already, the wait for the worker's greeting finds that out. */
    channel_send(&link->control, &inspection_setup_codec, &setup, &theirs, err);
    return true;
}

void loader_dismiss_worker(struct loader_link *link)
{
    if (link->has_worker) {
        fd_close(&link->worker.fd);
        fd_close(&link->worker_stderr_fd);
        link->has_worker = false;
    }
}

/* A loader that has forked gets a moment to reap its worker and hang up. Killed together, the
 * worker would be left to process 1, which in a container may never reap it. */
void loader_stop(struct loader_link *link)
{
    enum {
        GRACE_MS = 200
    };
    bool has_forked =
        link->has_been_greeted ||
        (link->has_worker && poll(&(struct pollfd){link->worker.fd, POLLIN}, 1, 0) > 0);
    loader_dismiss_worker(link);
    if (link->is_borrowed) {
        fd_close(&link->control.fd);
    } else if (link->own.pid > 0 && has_forked && shutdown(link->control.fd, SHUT_WR) == 0) {
        poll(&(struct pollfd){link->control.fd, POLLRDHUP}, 1, GRACE_MS);
    }
    helper_stop(&link->own);
    *link = (struct loader_link){0};
}

enum fault_source loader_diagnose(struct loader_link *link, struct pool *pool,
                                  const struct error *cause, struct helper_failure *out)
{
    enum {
        LAST_MOMENT_MS = 2000
    };
    struct worker_end end = {0};
    struct error silence = {0};
    link->control.deadline_ms = clock_monotonic_ms() + LAST_MOMENT_MS;
    bool is_workers_fault =
        link->has_worker &&
        (cause->errnum != EPIPE ||
         channel_receive(&link->control, pool, &worker_end_codec, &end, NULL, &silence) ||
         silence.errnum != EPIPE);
    /* One that has unpacked gigabytes takes seconds to end, so its status may not be known yet. */
    bool may_have_met_windows =
        end.status == W_EXITCODE(EXIT_MET_WINDOWS, 0) || silence.errnum == ETIMEDOUT;
    if (link->defers_windows && may_have_met_windows) {
        loader_stop(link);
        return FAULT_SOURCE_DEFERRAL;
    }
    if (is_workers_fault) {
        *out = helper_explain(pool, ROLE, cause, (int)end.status, link->worker_stderr_fd);
        loader_dismiss_worker(link);
        return FAULT_SOURCE_WORKER;
    }
    enum fault_source fault_source = link->is_borrowed ? FAULT_SOURCE_SERVICE : FAULT_SOURCE_LOADER;
    *out = helper_diagnose(&link->own, pool, ROLE, cause);
    loader_stop(link);
    return fault_source;
}
