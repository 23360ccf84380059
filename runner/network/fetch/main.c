/* holdgate-fetch: downloads one URL of the policy's into a file that it is handed. */
#include "base/os/fd.h"
#include "runner/confine/confine.h"
#include "runner/helper.h"
#include "runner/network/address.h"
#include "runner/network/protocol.h"

#include <curl/curl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    HTTPS_PORT = 443,
    MOST_REDIRECTS = 10,
    CONNECT_TIMEOUT_S = 30,
    STALL_TIMEOUT_S = 60
};

struct transfer {
    int fd;
    int64_t room;
    char *first_address;
    int first_port;
    bool was_lured;
};

static size_t on_data(char *bytes, UNUSED size_t one, size_t size, void *context)
{
    struct transfer *transfer = context;
    transfer->room -= (int64_t)size;
    return transfer->room >= 0 && fd_write_all(transfer->fd, bytes, size) ? size : 0;
}

/* The operator chose the URL, wherever it is. A redirect may not lead on into private space. */
static int before_request(void *context, char *peer, UNUSED char *local, int peer_port,
                          UNUSED int local_port)
{
    struct transfer *transfer = context;
    struct address address;
    if (!transfer->first_address) {
        transfer->first_address = must_have(strdup(peer));
        transfer->first_port = peer_port;
    }
    bool is_same_server = strcmp(peer, transfer->first_address) == 0 &&
                          (peer_port == transfer->first_port || peer_port == HTTPS_PORT);
    transfer->was_lured =
        !is_same_server && (!address_parse(peer, &address) || !address_is_public(&address));
    return transfer->was_lured ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
}

static void configure(CURL *curl, const char *url, struct transfer *transfer)
{
    curl_easy_setopt(curl, CURLOPT_URL, url);
#if CURL_AT_LEAST_VERSION(7, 85, 0)
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
#else
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "holdgate/" HOLDGATE_VERSION);
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, (long)MOST_REDIRECTS);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_TIMEOUT_S);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)STALL_TIMEOUT_S);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_PREREQFUNCTION, before_request);
    curl_easy_setopt(curl, CURLOPT_PREREQDATA, transfer);
    if (getenv("SSL_CERT_FILE")) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, getenv("SSL_CERT_FILE"));
    }
}

static bool fetch(const struct fetch_request *request, int fd, struct error *err)
{
    char detail[CURL_ERROR_SIZE] = "";
    struct transfer transfer = {fd, request->max_bytes};
    CURL *curl = must_have(curl_easy_init());
    configure(curl, request->url, &transfer);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail);
    CURLcode status = curl_easy_perform(curl);
    curl_easy_cleanup(curl);
    free(transfer.first_address);

    if (transfer.was_lured) {
        return error_set(err, ERROR_SYSTEM, "it redirects to a private address");
    }
    if (transfer.room < 0) {
        return error_set(err, ERROR_SYSTEM,
                         "it is larger than both 2 GiB and the job's disk limit");
    }
    return status == CURLE_OK ||
           error_set(err, ERROR_SYSTEM, "%s", detail[0] ? detail : curl_easy_strerror(status));
}

int main(void)
{
    struct channel channel = helper_attach();
    struct pool pool = {0};
    struct fetch_request request;
    struct attached_fds file = {{-1}};
    struct error err;
    bool ok = channel_receive(&channel, &pool, &fetch_request_codec, &request, &file, &err) &&
              confine_for_network(&err) && fetch(&request, file.fds[0], &err);
    helper_report(&channel, ok, &err);
    _exit(EXIT_SUCCESS);
}
