/* holdgate-fetch: downloads one URL of the policy's into a file that it is handed. */
#include "base/os/fd.h"
#include "base/text/text.h"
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
    CURL *curl;
    int fd;
    int64_t room;
    char *first_address;
    int first_port;
    bool was_lured;
};

static bool is_redirect(CURL *curl)
{
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    return status / 100 == 3;
}

static size_t on_data(char *bytes, UNUSED size_t one, size_t size, void *context)
{
    struct transfer *transfer = context;
    transfer->room -= (int64_t)size;
    return transfer->room >= 0 &&
                   (is_redirect(transfer->curl) || fd_write_all(transfer->fd, bytes, size))
               ? size
               : 0;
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

static void configure(CURL *curl, struct transfer *transfer)
{
#if CURL_AT_LEAST_VERSION(7, 85, 0)
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
#else
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "holdgate/" HOLDGATE_VERSION);
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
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

/* Empty for a URL that cannot be read, and so cannot be fetched either. */
static const char *origin_of(struct pool *pool, const char *url)
{
    static const CURLUPart parts[] = {CURLUPART_SCHEME, CURLUPART_HOST, CURLUPART_PORT};
    const char *origin = "";
    CURLU *parsed = must_have(curl_url());
    curl_url_set(parsed, CURLUPART_URL, url, 0);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        char *part = NULL;
        if (curl_url_get(parsed, parts[i], &part, CURLU_DEFAULT_PORT) == CURLUE_OK) {
            origin = pool_format(pool, "%s %s", origin, part);
        }
        curl_free(part);
    }
    curl_url_cleanup(parsed);
    return origin;
}

/* Left to follow redirects itself, libcurl would send any header but Authorization to any host. */
static CURLcode follow(CURL *curl, const struct fetch_request *request)
{
    AUTO_POOL pool = {0};
    struct curl_slist credential = {pool_text(&pool, request->credential_header)};
    const char *url = request->url;
    bool is_home = credential.data != NULL;
    for (int hops = 0; hops <= MOST_REDIRECTS; hops++) {
        char *next = NULL;
        /* Once it has left, another host chooses the URL, and may not spend the credential. */
        is_home = is_home && text_equal(origin_of(&pool, url), origin_of(&pool, request->url));
        curl_easy_setopt(curl, CURLOPT_URL, url);
        curl_easy_setopt(curl, CURLOPT_HTTPHEADER, is_home ? &credential : NULL);
        CURLcode status = curl_easy_perform(curl);
        curl_easy_setopt(curl, CURLOPT_HTTPHEADER, NULL);
        curl_easy_getinfo(curl, CURLINFO_REDIRECT_URL, &next);
        if (status != CURLE_OK || !next) {
            return status;
        }
        url = pool_text(&pool, next);
    }
    return CURLE_TOO_MANY_REDIRECTS;
}

static bool fetch(const struct fetch_request *request, int fd, struct error *err)
{
    char detail[CURL_ERROR_SIZE] = "";
    CURL *curl = must_have(curl_easy_init());
    struct transfer transfer = {curl, fd, request->max_bytes};
    configure(curl, &transfer);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail);
    CURLcode status = follow(curl, request);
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
