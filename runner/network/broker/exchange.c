/*
 * One request that the broker makes for the job, with the rule's credential and within its limits.
 */
#include "runner/network/broker/connection.h"

#include "base/os/clock.h"
#include "base/text/text.h"
#include "runner/network/broker/body_schema.h"
#include "runner/network/reply.h"

#include <curl/curl.h>
#include <stdlib.h>
#include <string.h>

#define LARGEST_CHECKED_BODY (4 * MIB)

struct exchange {
    struct connection *connection;
    struct network_event *event;
    const struct network_rule *rule;
    CURL *curl;
    struct buffer body; /* read from the job, and not yet sent */
    struct http_reply reply;
    int64_t reply_size;
    bool has_opened_socket;
};

static bool charge(struct exchange *self, int64_t *count, size_t size)
{
    struct connection *connection = self->connection;
    size_t granted = accounts_charge(connection->accounts, connection->account, size);
    *count += (int64_t)granted;
    return granted == size || connection_forbid(connection, OVER_MAX_BYTES);
}

static bool read_more_body(struct exchange *self)
{
    struct connection *connection = self->connection;
    struct buffer *unread = &connection->peer.unread;
    if (unread->size > 0 || peer_read(&connection->peer)) {
        buffer_drop_front(
            unread, http_body_take(&connection->body, unread->bytes, unread->size, &self->body));
        if (connection->body.phase != BODY_BROKEN) {
            return true;
        }
    }
    self->event->reason = "the request's body is broken or incomplete";
    return false;
}

static bool check_body(struct exchange *self)
{
    struct connection *connection = self->connection;
    const struct http_request *request = &connection->request;
    if (!self->rule->body_schema.text || (connection->body.phase == BODY_DONE &&
                                          text_is_one_of(request->method, "GET HEAD OPTIONS"))) {
        return true;
    }
    if (!http_request_is_json(request)) {
        return connection_forbid(connection, "its rule takes only uncompressed application/json");
    }
    while (connection->body.phase != BODY_DONE) {
        if (!read_more_body(self)) {
            return false;
        }
        if (self->body.size > LARGEST_CHECKED_BODY) {
            return connection_forbid(connection, "its body is over the 4 MiB that can be checked");
        }
    }
    const char *fault =
        body_schema_check(connection->pool, self->rule->body_schema.text, &self->body);
    return !fault ||
           connection_forbid(connection,
                             pool_format(connection->pool,
                                         "its body does not match its rule's schema: %s", fault));
}

/* The address that is checked is the one connected to, so a name gains nothing by changing it. */
static curl_socket_t on_socket(void *context, UNUSED curlsocktype purpose,
                               struct curl_sockaddr *target)
{
    struct exchange *self = context;
    struct address address;
    if (!address_from_socket(&target->addr, &address)) {
        return CURL_SOCKET_BAD;
    }
    bool is_allowed = rule_allows_address(self->rule, &address);
    if (is_allowed || !self->has_opened_socket) {
        self->event->address = pool_text(self->connection->pool, address_format(&address).text);
    }
    self->has_opened_socket |= is_allowed;
    return is_allowed ? socket(target->family, SOCK_STREAM | SOCK_CLOEXEC, 0) : CURL_SOCKET_BAD;
}

/* The server is verified by now. On record before a byte leaves, in case we do not live. */
static int before_request(void *context, char *address, UNUSED char *local, UNUSED int port,
                          UNUSED int local_port)
{
    struct exchange *self = context;
    struct connection *connection = self->connection;
    self->event->address = pool_text(connection->pool, address);
    self->event->credential = self->rule->credential.secret;
    self->event->was_sent = true;
    return accounts_log(connection->accounts, &connection->entry) ? CURL_PREREQFUNC_OK
                                                                  : CURL_PREREQFUNC_ABORT;
}

static size_t on_upload(char *bytes, UNUSED size_t one, size_t room, void *context)
{
    struct exchange *self = context;
    while (self->body.size == 0 && self->connection->body.phase != BODY_DONE) {
        if (!read_more_body(self)) {
            return CURL_READFUNC_ABORT;
        }
    }
    size_t size = MIN(room, self->body.size);
    memcpy(bytes, buffer_text(&self->body), size);
    buffer_drop_front(&self->body, size);
    return charge(self, &self->event->bytes_sent, size) ? size : CURL_READFUNC_ABORT;
}

static size_t on_header(char *bytes, UNUSED size_t one, size_t size, void *context)
{
    struct exchange *self = context;
    if (!http_reply_take_line(&self->reply, bytes, size)) {
        self->event->reason = "the reply's head is malformed";
        return 0;
    }
    return charge(self, &self->event->bytes_received, size) ? size : 0;
}

static void note_length(struct exchange *self)
{
    curl_off_t length = -1;
    curl_easy_getinfo(self->curl, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
    self->reply.length = length;
}

static size_t on_download(char *bytes, UNUSED size_t one, size_t size, void *context)
{
    AUTO_BUFFER out = {0};
    struct exchange *self = context;
    int64_t most = self->rule->max_response_bytes;
    note_length(self);
    self->reply_size += (int64_t)size;
    if (most > 0 && MAX(self->reply_size, self->reply.length) > most) {
        return connection_forbid(self->connection, "the response is over its rule's max_response");
    }
    if (!self->reply.head_is_whole || !charge(self, &self->event->bytes_received, size)) {
        return 0;
    }
    http_reply_take_body(&self->reply, bytes, size, &out);
    return peer_write(&self->connection->peer, out.bytes, out.size) ? size : 0;
}

static int on_progress(void *context, UNUSED curl_off_t down_total, UNUSED curl_off_t down,
                       UNUSED curl_off_t up_total, UNUSED curl_off_t up)
{
    const struct exchange *self = context;
    bool has_all = self->reply.length >= 0 && !self->reply.redaction.redactor &&
                   self->reply_size >= self->reply.length;
    return !has_all && peer_is_gone(&self->connection->peer);
}

/* Some servers let a header name another path or site than the one that was checked. */
static bool is_passed_on(const struct network_rule *rule, const char *name)
{
    const struct credential *credential = &rule->credential;
    return !http_header_is_proxys(name) &&
           !text_is_one_of(name, "Content-Length Transfer-Encoding Expect Trailer Forwarded "
                                 "X-Forwarded-Host X-Original-URL X-Rewrite-URL") &&
           /* In ranges, or in an encoding that we lack, an echoed secret would get past us. */
           !(credential->secret && (text_is_one_of(name, credential->header) ||
                                    text_is_one_of(name, "Accept-Encoding Range If-Range "
                                                         "Request-Range A-IM")));
}

static struct curl_slist *list_headers(struct exchange *self, size_t *out_size)
{
    struct connection *connection = self->connection;
    const char *credential = connection->account->credential_header;
    /* A name with no value takes away a header of libcurl's own. */
    struct curl_slist *list = must_have(curl_slist_append(NULL, "Accept:"));
    list = must_have(curl_slist_append(list, "Expect:"));
    *out_size = strlen(connection->request.method) + strlen(connection->request.path);
    LIST_EACH(header, &connection->request.headers) {
        if (is_passed_on(self->rule, header->key)) {
            const char *line = pool_format(connection->pool, "%s%s%s", header->key,
                                           header->value[0] ? ": " : ";", header->value);
            list = must_have(curl_slist_append(list, line));
            *out_size += strlen(line);
        }
    }
    return credential ? must_have(curl_slist_append(list, credential)) : list;
}

static void set_request(struct exchange *self, CURL *curl)
{
    const struct http_request *request = &self->connection->request;
    bool has_body = request->is_chunked || request->body_size > 0;
    curl_easy_setopt(curl, CURLOPT_URL,
                     pool_format(self->connection->pool, "%s://%s/",
                                 request->is_secure ? "https" : "http", request->authority));
    curl_easy_setopt(curl, CURLOPT_REQUEST_TARGET, request->path);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    if (self->reply.is_to_head) {
        curl_easy_setopt(curl, CURLOPT_NOBODY, 1L);
    } else if (has_body || !text_is_one_of(request->method, "GET OPTIONS")) {
        /*
         * libcurl sends a request again if a kept connection dies, and this one may have effects.
         */
        curl_easy_setopt(curl, CURLOPT_FRESH_CONNECT, 1L);
        curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
        curl_easy_setopt(curl, CURLOPT_INFILESIZE_LARGE,
                         (curl_off_t)(self->body.size > 0   ? (int64_t)self->body.size
                                      : request->is_chunked ? -1
                                                            : request->body_size));
    }
    if (self->reply.redaction.redactor) {
        /* This also has libcurl decode, or fail, if the server compresses all the same. */
        curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "identity");
    }
}

static void set_transport(struct exchange *self, CURL *curl)
{
    const char *ca = self->rule->ca.text;
    if (ca) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, NULL);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
        curl_easy_setopt(curl, CURLOPT_CAINFO_BLOB,
                         (&(struct curl_blob){(void *)ca, strlen(ca), CURL_BLOB_COPY}));
    } else if (getenv("SSL_CERT_FILE")) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, getenv("SSL_CERT_FILE"));
    }
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
    curl_easy_setopt(curl, CURLOPT_OPENSOCKETFUNCTION, on_socket);
    curl_easy_setopt(curl, CURLOPT_OPENSOCKETDATA, self);
    curl_easy_setopt(curl, CURLOPT_PREREQFUNCTION, before_request);
    curl_easy_setopt(curl, CURLOPT_PREREQDATA, self);
    curl_easy_setopt(curl, CURLOPT_READFUNCTION, on_upload);
    curl_easy_setopt(curl, CURLOPT_READDATA, self);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, self);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_download);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, self);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, self);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
}

/* Only libcurl's fixed words are used: its details quote the server, which may quote a secret. */
static void explain(struct exchange *self, CURLcode status)
{
    struct connection *connection = self->connection;
    if (status == CURLE_COULDNT_CONNECT && self->event->address && !self->has_opened_socket) {
        connection_forbid(connection, PRIVATE_ADDRESS);
    } else if (self->event->allowed && clock_ms_until(connection->account->deadline_ms) == 0) {
        self->event->reason = RULE_EXPIRED;
    } else if (!self->event->reason) {
        self->event->reason = status == CURLE_PEER_FAILED_VERIFICATION
                                  ? "the server's certificate is not trusted"
                              : status == CURLE_ABORTED_BY_CALLBACK || status == CURLE_WRITE_ERROR
                                  ? "it was given up before the reply was whole"
                              : status == CURLE_OK ? "the reply is incomplete"
                                                   : curl_easy_strerror(status);
    }
}

static bool perform(struct exchange *self)
{
    struct connection *connection = self->connection;
    size_t head_size = 0;
    struct curl_slist *headers = list_headers(self, &head_size);
    void *kept = accounts_take_client(connection->accounts, connection->account);
    self->curl = kept ? kept : must_have(curl_easy_init());
    set_request(self, self->curl);
    set_transport(self, self->curl);
    curl_easy_setopt(self->curl, CURLOPT_HTTPHEADER, headers);
    CURLcode status = charge(self, &self->event->bytes_sent, head_size)
                          ? curl_easy_perform(self->curl)
                          : CURLE_ABORTED_BY_CALLBACK;
    note_length(self);
    curl_easy_reset(self->curl);
    curl_slist_free_all(headers);
    if (!accounts_keep_client(connection->accounts, connection->account, self->curl)) {
        curl_easy_cleanup(self->curl);
    }
    bool ok = status == CURLE_OK && self->reply.head_is_whole;
    if (!ok) {
        explain(self, status);
    }
    return ok;
}

static bool invite_body(struct connection *connection)
{
    static const char go_on[] = "HTTP/1.1 100 Continue\r\n\r\n";
    return !http_request_header(&connection->request, "Expect") ||
           peer_write(&connection->peer, go_on, strlen(go_on));
}

void exchange_serve(struct connection *connection)
{
    AUTO_BUFFER rest = {0};
    const struct network_rule *rule = connection->account->rule;
    struct exchange self = {
        .connection = connection,
        .event = &connection->entry.event,
        .rule = rule,
        .reply = {{rule->credential.secret ? connection->accounts->redactor : NULL},
                  .is_to_head = text_equal(connection->request.method, "HEAD"),
                  .may_chunk = text_equal(connection->request.version, "HTTP/1.1"),
                  .length = -1},
    };
    connection->peer.deadline_ms = connection->account->deadline_ms;
    if (invite_body(connection) && check_body(&self) && perform(&self)) {
        http_reply_finish(&self.reply, &rest);
    }
    if (self.reply.has_begun) {
        accounts_log(connection->accounts, &connection->entry);
        peer_write(&connection->peer, rest.bytes, rest.size);
    } else {
        connection_turn_away(connection, self.event->reason ? self.event->reason : "it hung up");
    }
    http_reply_free(&self.reply);
    buffer_free(&self.body);
}
