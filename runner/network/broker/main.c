/* holdgate-broker: the job's only way out. It accepts inside the sandbox, and connects outside. */
#include "base/os/fd.h"
#include "runner/confine/confine.h"
#include "runner/helper.h"
#include "runner/network/broker/connection.h"

#include <curl/curl.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

/* Further connections wait in the listener's queue. */
enum {
    MOST_CONNECTIONS = 64,
    STOP_TIMEOUT_S = 2
};

struct server {
    struct accounts accounts;
    struct authority authority;
    int listener_fd;
    int stop_fd; /* Holdgate's channel: its next message, or its end, means stop */
    pthread_mutex_t accepting;
};

/* One thread at a time waits at the door, so that a connection wakes only one. */
static int next_client(struct server *server)
{
    int fd = -1;
    pthread_mutex_lock(&server->accepting);
    for (bool is_stopping = false; fd < 0 && !is_stopping;) {
        struct pollfd events[] = {{server->listener_fd, POLLIN}, {server->stop_fd, POLLIN}};
        poll(events, COUNT_OF(events), -1);
        is_stopping = events[1].revents != 0;
        fd = events[0].revents
                 ? accept4(server->listener_fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC)
                 : -1;
    }
    pthread_mutex_unlock(&server->accepting);
    return fd;
}

static void *serve_clients(void *context)
{
    struct server *server = context;
    for (int fd = -1; (fd = next_client(server)) >= 0; fd_close(&fd)) {
        /* TLS writes in small records, which must not wait for one another. */
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        connection_serve(&server->accounts, &server->authority, fd, server->stop_fd);
    }
    return NULL;
}

static size_t start_threads(struct server *server, pthread_t *threads)
{
    size_t count = 0;
    while (count < MOST_CONNECTIONS &&
           pthread_create(&threads[count], NULL, serve_clients, server) == 0) {
        count++;
    }
    return count;
}

/* A thread that is stuck resolving a name has sent nothing, and is not waited for. */
static void await_stop(const struct server *server, const pthread_t *threads, size_t count)
{
    while (poll(&(struct pollfd){server->stop_fd, POLLIN}, 1, -1) <= 0) {
    }
    struct timespec deadline = {time(NULL) + STOP_TIMEOUT_S};
    for (size_t i = 0; i < count; i++) {
        pthread_timedjoin_np(threads[i], NULL, &deadline);
    }
}

static bool prepare(struct server *server, const struct channel *channel, struct pool *pool,
                    const char **out_certificate, struct error *err)
{
    struct broker_setup *setup = POOL_NEW(pool, struct broker_setup);
    return channel_receive(channel, pool, &broker_setup_codec, setup, NULL, err) &&
           confine_for_network(err) && accounts_open(&server->accounts, pool, setup, err) &&
           (curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK ||
            error_set(err, ERROR_SYSTEM, "the broker cannot start libcurl")) &&
           (!rules_have_tls(&setup->rules, TLS_INSPECT) ||
            authority_make(&server->authority, pool, out_certificate, err));
}

int main(void)
{
    struct channel channel = helper_attach();
    struct pool pool = {0};
    struct server server = {.stop_fd = channel.fd, .accepting = PTHREAD_MUTEX_INITIALIZER};
    struct broker_ready ready = {0};
    struct attached_fds fds = {{-1, -1}};
    struct error err;
    signal(SIGPIPE, SIG_IGN);
    bool ok = prepare(&server, &channel, &pool, &ready.certificate, &err);
    helper_report(&channel, ok, &err);
    if (!ok || !channel_send(&channel, &broker_ready_codec, &ready, NULL, &err) ||
        !channel_receive(&channel, &pool, &helper_report_codec, &(struct helper_report){0}, &fds,
                         &err)) {
        _exit(EXIT_FAILURE);
    }

    pthread_t threads[MOST_CONNECTIONS];
    server.listener_fd = fds.fds[0];
    accounts_begin(&server.accounts, fds.fds[1]);
    size_t count = start_threads(&server, threads);
    helper_report(&channel, count > 0 || error_set(&err, ERROR_SYSTEM, "it cannot start a thread"),
                  &err);
    await_stop(&server, threads, count);
    helper_report(&channel, true, &err);
    _exit(EXIT_SUCCESS);
}
