#include "service/http/listener.h"

#include "base/os/fd.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "service/log.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <netdb.h>
#include <string.h>
#include <sys/utsname.h>

/* HOST, HOST:PORT or [HOST]:PORT. A port that is not there is NULL. */
static const char *split_host(struct pool *pool, const char *authority, const char **out_port)
{
    char *rest = pool_text(pool, authority + (authority[0] == '['));
    const char *host = strsep(&rest, authority[0] == '[' ? "]" : ":");
    *out_port = rest && authority[0] == '[' ? (rest[0] == ':' ? rest + 1 : NULL) : rest;
    return host;
}

static bool bind_to(const char *wanted, const char *host, const char *port, int *out_fd,
                    struct error *err)
{
    struct addrinfo *found = NULL;
    struct addrinfo hints = {AI_PASSIVE | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    int status = getaddrinfo(*host ? host : NULL, port, &hints, &found);
    if (status != 0) {
        return error_set(err, ERROR_USAGE, "cannot listen on %s: %s", wanted, gai_strerror(status));
    }
    AUTO_CLOSE int fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool ok = fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
              bind(fd, found->ai_addr, found->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0;
    if (!ok) {
        error_record_errno(err, "cannot listen on %s", wanted);
        error_record_remedy(err, "choose another address with --listen");
    }
    freeaddrinfo(found);
    *out_fd = ok ? fd_take(&fd) : -1;
    return ok;
}

static const char *url_part(struct pool *pool, CURLU *url, CURLUPart part)
{
    char *text = NULL;
    curl_url_get(url, part, &text, CURLU_NO_DEFAULT_PORT);
    const char *copy = pool_text(pool, text);
    curl_free(text);
    return copy;
}

static bool adopt_url(struct pool *pool, const char *text, struct listener *listener,
                      struct error *err)
{
    CURLU *url = must_have(curl_url());
    bool is_url = curl_url_set(url, CURLUPART_URL, text, 0) == CURLUE_OK;
    const char *scheme = url_part(pool, url, CURLUPART_SCHEME);
    const char *host = url_part(pool, url, CURLUPART_HOST);
    const char *port = url_part(pool, url, CURLUPART_PORT);
    const char *path = url_part(pool, url, CURLUPART_PATH);
    curl_url_cleanup(url);
    if (!is_url || !text_is_one_of(scheme, "http https") || !text_equal(path, "/") ||
        !text_is_utf8(host)) {
        return error_set(err, ERROR_USAGE,
                         "--url takes a scheme, a host and perhaps a port, such as "
                         "https://gate.example.com; not \"%s\"",
                         text);
    }
    listener->url =
        pool_format(pool, "%s://%s%s%s", scheme, host, port ? ":" : "", port ? port : "");
    LIST_ADD(pool, &listener->names, host);
    listener->port = port ? port : text_equal(scheme, "https") ? "443" : "80";
    return true;
}

static void describe(struct pool *pool, const char *wanted_host, struct listener *listener,
                     bool *out_is_loopback)
{
    struct sockaddr_storage address;
    socklen_t size = sizeof(address);
    struct utsname machine = {0};
    char host[NI_MAXHOST] = "";
    char port[NI_MAXSERV] = "";
    getsockname(listener->fd, (struct sockaddr *)&address, &size);
    getnameinfo((struct sockaddr *)&address, size, host, sizeof(host), port, sizeof(port),
                NI_NUMERICHOST | NI_NUMERICSERV);
    uname(&machine);
    LIST_ADD(pool, &listener->names, "localhost");
    LIST_ADD(pool, &listener->names, wanted_host);
    LIST_ADD(pool, &listener->names, pool_text(pool, machine.nodename));

    const char *shown = text_is_one_of(host, "0.0.0.0 ::") ? machine.nodename
                        : strchr(wanted_host, ':')         ? pool_format(pool, "[%s]", wanted_host)
                                                           : wanted_host;
    listener->port = pool_text(pool, port);
    listener->url =
        pool_format(pool, "%s://%s:%s", listener->speaks_tls ? "https" : "http", shown, port);
    *out_is_loopback = text_starts_with(host, "127.") || text_equal(host, "::1");
}

bool listener_open(struct pool *pool, const struct settings *settings, struct listener *out,
                   struct error *err)
{
    const char *wanted = settings->listen ? settings->listen : DEFAULT_LISTEN;
    const char *port = NULL;
    const char *host = split_host(pool, wanted, &port);
    int64_t number = 0;
    bool is_loopback = false;
    if (!port || !count_parse(port, &number) || number > UINT16_MAX) {
        return error_set(err, ERROR_USAGE, "--listen takes ADDRESS:PORT, not \"%s\"", wanted);
    }
    *out = (struct listener){.speaks_tls = settings->tls_certificate != NULL};
    if (!bind_to(wanted, host, port, &out->fd, err)) {
        return false;
    }
    describe(pool, host, out, &is_loopback);
    if (settings->url && !adopt_url(pool, settings->url, out, err)) {
        return false;
    }
    if (!is_loopback && !text_starts_with(out->url, "https:")) {
        log_event(
            LEVEL_WARNING, "no_tls",
            json_pack("{s:s}", "message",
                      "tokens and files will cross the network in the clear; see --tls-cert"));
    }
    return true;
}

bool listener_answers_to(const struct listener *listener, const char *host_header)
{
    AUTO_POOL pool = {0};
    const char *port = NULL;
    const char *host = split_host(&pool, host_header, &port);
    struct in6_addr address;
    bool is_known =
        inet_pton(AF_INET, host, &address) == 1 || inet_pton(AF_INET6, host, &address) == 1;
    LIST_EACH(name, &listener->names) {
        is_known |= *host && strcasecmp(*name, host) == 0;
    }
    return is_known;
}

bool listener_is_own_origin(const struct listener *listener, const char *origin,
                            const char *host_header)
{
    AUTO_POOL pool = {0};
    const char *direct =
        pool_format(&pool, "%s://%s", listener->speaks_tls ? "https" : "http", host_header);
    return strcasecmp(origin, direct) == 0 || strcasecmp(origin, listener->url) == 0;
}
