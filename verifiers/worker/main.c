/*
 * holdgate-inspect. This process loads the engine, and forks a worker for each run. It never sees
 * an artifact, so whatever takes a worker over gets no further than that one run.
 */
#include "base/os/clock.h"
#include "base/os/fd.h"
#include "base/os/folder.h"
#include "base/text/text.h"
#include "runner/helper.h"
#include "verifiers/client/signatures.h"
#include "verifiers/formats/catalog.h"
#include "verifiers/secret/sieve.h"
#include "verifiers/type/clues/identifier.h"
#include "verifiers/worker/spare_folder.h"
#include "verifiers/worker/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <locale.h>
#include <openssl/crypto.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define BORROWER_TIMEOUT_MS (5 * SECOND_MS)

/* Somebody with a control channel, and their worker. */
struct client {
    struct channel control;
    pid_t worker;
    char *scratch; /* if it is ours to remove */
};

struct loader {
    struct pool pool;
    struct inspection_setup setup; /* the first */
    struct worker_start start;
    int owner_fd; /* of a resident loader; when that closes, it takes no new clients */
    int listener_fd;
    int child_fd;
    struct {
        LIST_OF(struct client);
    } clients;
};

__attribute__((noreturn)) static void fail(const struct error *err)
{
    fprintf(stderr, "%s\n", err->message);
    _exit(EXIT_FAILURE);
}

static void forget_worker(struct client *client)
{
    client->worker = 0;
    if (client->scratch) {
        tree_remove(AT_FDCWD, client->scratch);
        free(client->scratch);
        client->scratch = NULL;
    }
}

static void end_worker(struct client *client)
{
    if (client->worker > 0) {
        kill(client->worker, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(client->worker, NULL, 0));
    }
    forget_worker(client);
}

static void reap_worker(struct client *client)
{
    int status = 0;
    struct error nobody_to_tell;
    if (client->worker > 0 && waitpid(client->worker, &status, WNOHANG) > 0) {
        forget_worker(client);
        if (status != 0) {
            channel_send(&client->control, &worker_end_codec, &(struct worker_end){status}, NULL,
                         &nobody_to_tell);
        }
    }
}

__attribute__((noreturn)) static void become_worker(struct worker_start start, const char *scratch,
                                                    const struct attached_fds *line)
{
    struct error err;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(line->fds[1], STDOUT_FILENO);
    dup2(line->fds[1], STDERR_FILENO);
    fd_close_others(line->fds, 1);
    start.channel.fd = line->fds[0];
    start.scratch = scratch;
    spare_folders_keep_in(".");
    if (!worker_serve(&start, &err)) {
        fail(&err);
    }
    _exit(EXIT_SUCCESS);
}

/* A borrower may not see the same files as we do, so its worker gets a folder of ours. */
static bool start_worker(const struct loader *loader, struct client *client, const char *scratch,
                         const struct attached_fds *line)
{
    end_worker(client);
    if (loader->setup.is_resident) {
        must_have(asprintf(&client->scratch, "%s/worker-XXXXXX", loader->setup.scratch) < 0
                      ? NULL
                      : client);
        scratch = mkdtemp(client->scratch);
    }
    pid_t pid = scratch && line->count == 2 ? fork() : -1;
    if (pid == 0) {
        become_worker(loader->start, scratch, line);
    }
    client->worker = MAX(pid, 0);
    return pid > 0;
}

static void hear_client(const struct loader *loader, struct client *client)
{
    AUTO_POOL pool = {0};
    CLEANUP(attached_fds_close) struct attached_fds line = {0};
    struct inspection_setup setup;
    struct error err;
    client->control.deadline_ms = clock_monotonic_ms() + BORROWER_TIMEOUT_MS;
    if (!channel_receive(&client->control, &pool, &inspection_setup_codec, &setup, &line, &err) ||
        !start_worker(loader, client, setup.scratch, &line)) {
        end_worker(client);
        fd_close(&client->control.fd);
    }
}

static void accept_clients(struct loader *loader)
{
    for (int fd = -1; (fd = accept4(loader->listener_fd, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        if (channel_peer_is_us(fd)) {
            LIST_ADD(&loader->pool, &loader->clients, (struct client){{fd, 0, (size_t)MIB}});
        } else {
            close(fd);
        }
    }
}

enum {
    WATCH_OWNER,
    WATCH_LISTENER,
    WATCH_CHILDREN,
    WATCH_CLIENTS
};

static void take_turn(struct loader *loader)
{
    AUTO_POOL pool = {0};
    size_t count = loader->clients.count;
    struct pollfd *watched = pool_array(&pool, WATCH_CLIENTS + count, sizeof(*watched));
    watched[WATCH_OWNER] = (struct pollfd){loader->owner_fd, POLLIN};
    watched[WATCH_LISTENER] = (struct pollfd){loader->listener_fd, POLLIN};
    watched[WATCH_CHILDREN] = (struct pollfd){loader->child_fd, POLLIN};
    for (size_t i = 0; i < count; i++) {
        watched[WATCH_CLIENTS + i] = (struct pollfd){loader->clients.items[i].control.fd, POLLIN};
    }
    poll(watched, WATCH_CLIENTS + count, -1);

    fd_read(loader->child_fd, &(struct signalfd_siginfo){0}, sizeof(struct signalfd_siginfo));
    for (size_t i = count; i-- > 0;) {
        struct client *client = &loader->clients.items[i];
        reap_worker(client);
        if (watched[WATCH_CLIENTS + i].revents) {
            hear_client(loader, client);
        }
        if (client->control.fd < 0) {
            *client = loader->clients.items[--loader->clients.count];
        }
    }
    accept_clients(loader);
    if (watched[WATCH_OWNER].revents) {
        fd_close(&loader->owner_fd);
        fd_close(&loader->listener_fd);
    }
}

/* Each of these reads files, which a worker cannot. */
static void prepare_libraries(void)
{
    setlocale(LC_CTYPE, "C.UTF-8"); /* or libarchive gives no names */
    tzset();
    OPENSSL_init_crypto(OPENSSL_INIT_LOAD_CONFIG, NULL);
}

static int add_library(struct dl_phdr_info *library, UNUSED size_t size, void *hasher)
{
    fingerprint_add_file(hasher, AT_FDCWD,
                         *library->dlpi_name ? library->dlpi_name : "/proc/self/exe");
    return 0;
}

static struct digest identify_build(void)
{
    struct hasher hasher = {0};
    dl_iterate_phdr(add_library, &hasher);
    fingerprint_add_file(&hasher, AT_FDCWD, HOLDGATE_MAGIC_DATABASE);
    /* The engine opens its RAR library only later, and only if that has been installed. */
    fingerprint_add_file(&hasher, AT_FDCWD, "/etc/ld.so.cache");
    return hasher_finish(&hasher);
}

static int watch_children(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    return signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

/* What is built on first use would be built again in each worker. */
static void warm_up(const struct loader *loader)
{
    struct error met_again_by_workers;
    sieve_prepare();
    if (loader->start.engine) {
        engine_use_scratch(loader->start.engine, loader->setup.scratch, &met_again_by_workers);
    }
}

static bool begin(struct loader *loader, struct channel control, struct error *err)
{
    CLEANUP(attached_fds_close) struct attached_fds fds = {0};
    if (!channel_receive(&control, &loader->pool, &inspection_setup_codec, &loader->setup, &fds,
                         err)) {
        return false;
    }
    if (loader->setup.scans_malware) {
        loader->start.engine =
            engine_load(&loader->pool, &loader->setup, &loader->start.signatures);
    }
    if (loader->setup.is_resident) {
        warm_up(loader);
        loader->owner_fd = control.fd;
        loader->listener_fd = fd_take(&fds.fds[0]);
        return channel_send(&control, &signature_codec, &loader->start.signatures, NULL, err);
    }
    LIST_ADD(&loader->pool, &loader->clients, (struct client){control});
    return start_worker(loader, loader->clients.items, loader->setup.scratch, &fds) ||
           error_errno(err, "cannot fork a worker");
}

int main(int argc, char **argv)
{
    if (argc == 2 && text_equal(argv[1], "--formats")) {
        catalog_print(stdout);
        return EXIT_SUCCESS;
    }
    struct channel control = helper_attach();
    struct loader loader = {
        .start.channel = control, .owner_fd = -1, .listener_fd = -1, .child_fd = watch_children()};
    struct error err;
    prepare_libraries();
    loader.start.build = identify_build();
    if (!begin(&loader, control, &err)) {
        fail(&err);
    }
    while (loader.owner_fd >= 0 || loader.clients.count > 0) {
        take_turn(&loader);
    }
    if (loader.setup.is_resident) {
        tree_remove(AT_FDCWD, loader.setup.scratch);
    }
    _exit(EXIT_SUCCESS);
}
