#include "store/blobs/s3/request.h"

#include "base/os/fd.h"
#include "base/text/encode.h"
#include "base/text/text.h"

#include <curl/curl.h>
#include <errno.h>
#include <fcntl.h>
#include <openssl/evp.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    AT_ONCE = 8,
    MOST_TRIES = 4, /* in a row, without one request getting through */
    FIRST_PAUSE_MS = 100,
    LARGEST_REPLY = 8 * 1024 * 1024,
};

/* One try of a request. */
struct transfer {
    struct s3_request *request; /* NULL while the place is free */
    CURL *curl;
    struct curl_slist *headers;
    struct buffer body;
    struct buffer reply;
    int fd;
    int write_errno;
    struct hasher hasher;
};

struct batch {
    struct s3 *s3;
    struct pool *pool;
    struct s3_credentials credentials;
    struct transfer transfers[AT_ONCE];
    size_t done;
    size_t failed;
    bool is_hopeless;
    struct error *err; /* the last failure */
};

static long status_of(const struct transfer *transfer)
{
    long status = 0;
    curl_easy_getinfo(transfer->curl, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static size_t receive(const char *bytes, UNUSED size_t one, size_t size, void *context)
{
    struct transfer *transfer = context;
    if (transfer->fd < 0 || status_of(transfer) != 200) {
        buffer_add(&transfer->reply, bytes, size);
        return transfer->reply.size <= LARGEST_REPLY ? size : 0;
    }
    hasher_add(&transfer->hasher, bytes, size);
    transfer->write_errno = fd_write_all(transfer->fd, bytes, size) ? 0 : errno;
    return transfer->write_errno == 0 ? size : 0;
}

static bool open_file(struct transfer *transfer, struct error *err)
{
    const struct s3_request *request = transfer->request;
    const struct s3_object *object = request->object;
    if (text_equal(request->method, "GET")) {
        transfer->fd =
            openat(object->dir_fd, object->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
        return transfer->fd >= 0 || error_errno(err, "cannot write a file that comes from S3");
    }
    AUTO_CLOSE int fd = openat(object->dir_fd, object->path, O_RDONLY | O_CLOEXEC);
    size_t size = (size_t)request->size;
    return pread(fd, buffer_extend(&transfer->body, size), size, request->offset) ==
               request->size ||
           error_errno(err, "cannot read the bytes of %s", object->sha256.hex);
}

static void add_header(struct transfer *transfer, const char *name, const char *value)
{
    AUTO_POOL pool = {0};
    transfer->headers =
        must_have(curl_slist_append(transfer->headers, pool_format(&pool, "%s: %s", name, value)));
}

/* Some servers check only the one digest, and some only the other. */
static bool describe_body(struct transfer *transfer, struct error *err)
{
    AUTO_POOL pool = {0};
    const struct s3_request *request = transfer->request;
    const char *bytes = buffer_text(&transfer->body);
    struct digest sha256 = digest_of(bytes, transfer->body.size);
    uint8_t md5[EVP_MAX_MD_SIZE];
    unsigned md5_size = 0;
    add_header(transfer, "x-amz-content-sha256", sha256.hex);
    if (text_is_one_of(request->method, "GET DELETE")) {
        return true;
    }
    if (EVP_Digest(bytes, transfer->body.size, md5, &md5_size, EVP_md5(), NULL)) {
        add_header(transfer, "Content-MD5", base64_encode(&pool, md5, md5_size));
    }
    add_header(transfer, "Content-Type", "application/octet-stream");
    curl_easy_setopt(transfer->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)transfer->body.size);
    curl_easy_setopt(transfer->curl, CURLOPT_POSTFIELDS, bytes);
    return !request->object || request->size < request->object->size ||
           digest_equal(&sha256, &request->object->sha256) ||
           error_set(err, ERROR_SYSTEM, "the bytes of %s are damaged", request->object->sha256.hex);
}

static void configure(const struct batch *batch, struct transfer *transfer)
{
    AUTO_POOL pool = {0};
    const struct s3 *s3 = batch->s3;
    const struct s3_request *request = transfer->request;
    const char *key = request->key ? pool_format(&pool, "%s%s", s3->prefix, request->key) : "";
    const char *authorities = getenv("AWS_CA_BUNDLE");
    CURL *curl = transfer->curl;
    if (batch->credentials.session_token) {
        add_header(transfer, "x-amz-security-token", batch->credentials.session_token);
    }
    if (request->object && request->object->is_new) {
        add_header(transfer, "If-None-Match", "*");
    }
    if (authorities) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, authorities);
    }
    curl_easy_setopt(curl, CURLOPT_URL,
                     pool_format(&pool, "%s/%s%s%s", s3->url, s3_escape(&pool, key, true),
                                 request->query ? "?" : "", request->query ? request->query : ""));
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, transfer->headers);
    curl_easy_setopt(curl, CURLOPT_AWS_SIGV4, pool_format(&pool, "aws:amz:%s:s3", s3->region));
    curl_easy_setopt(curl, CURLOPT_USERNAME, batch->credentials.key_id);
    curl_easy_setopt(curl, CURLOPT_PASSWORD, batch->credentials.secret);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, (long)MIN(s3->stall_ms, 5 * SECOND_MS));
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)(s3->stall_ms / SECOND_MS));
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
}

static void clear(const struct batch *batch, struct transfer *transfer)
{
    curl_multi_remove_handle(batch->s3->transfers, transfer->curl);
    curl_easy_cleanup(transfer->curl);
    curl_slist_free_all(transfer->headers);
    buffer_free(&transfer->body);
    buffer_free(&transfer->reply);
    fd_close(&transfer->fd);
    *transfer = (struct transfer){0};
}

static void begin(struct batch *batch, struct transfer *transfer, struct s3_request *request)
{
    *transfer = (struct transfer){request, must_have(curl_easy_init()), .fd = -1};
    buffer_add_text(&transfer->body, request->text ? request->text : "");
    if ((request->object && !open_file(transfer, batch->err)) ||
        !describe_body(transfer, batch->err)) {
        batch->is_hopeless = true;
        clear(batch, transfer);
        return;
    }
    configure(batch, transfer);
    curl_multi_add_handle(batch->s3->transfers, transfer->curl);
}

static int errnum_for(const char *code)
{
    return text_equal(code, "NoSuchKey")            ? ENOENT
           : text_equal(code, "PreconditionFailed") ? EEXIST
           : text_equal(code, "NoSuchUpload")       ? EAGAIN
                                                    : ENOTCONN;
}

/* Only the code of an error is shown. The rest of the reply may quote our credentials. */
static bool check_reply(const struct batch *batch, struct transfer *transfer, CURLcode result)
{
    const struct s3_request *request = transfer->request;
    struct error *err = batch->err;
    struct texts codes = s3_xml_texts(batch->pool, buffer_text(&transfer->reply), "Code");
    const char *code = codes.count > 0 && text_is_name(codes.items[0], "") ? codes.items[0] : NULL;
    long status = status_of(transfer);
    if ((errno = transfer->write_errno) != 0) {
        return error_errno(err, "cannot write a file that comes from S3");
    }
    if (result == CURLE_OK && errnum_for(code) == ENOENT &&
        (request->found || text_equal(request->method, "DELETE"))) {
        return true;
    }
    if (result != CURLE_OK || status / 100 != 2 || code) {
        error_record(err, ERROR_SYSTEM, "cannot use %s: %s", batch->s3->subject,
                     result != CURLE_OK ? curl_easy_strerror(result)
                                        : pool_format(batch->pool, "it answered %ld%s%s", status,
                                                      code ? " " : "", code ? code : ""));
        err->errnum = errnum_for(code);
        return false;
    }
    struct digest found = hasher_finish(&transfer->hasher);
    if (request->found) {
        *request->found = found;
    } else if (transfer->fd >= 0 && !digest_equal(&found, &request->object->sha256)) {
        error_record(err, ERROR_SYSTEM, "the stored bytes of %s are damaged",
                     request->object->sha256.hex);
        err->errnum = EBADMSG;
        return false;
    }
    return true;
}

static void finish(struct batch *batch, const CURLMsg *message)
{
    struct transfer *transfer = batch->transfers;
    while (transfer->curl != message->easy_handle) {
        transfer++;
    }
    struct s3_request *request = transfer->request;
    struct curl_header *etag = NULL;
    request->is_done = !batch->is_hopeless && check_reply(batch, transfer, message->data.result);
    /* What is not there will not be after a pause, and an audit may meet thousands of those. */
    batch->is_hopeless |=
        !request->is_done && (batch->err->errnum == ENOENT || batch->err->errnum == EEXIST ||
                              batch->err->errnum == EAGAIN);
    request->reply = pool_text(batch->pool, buffer_text(&transfer->reply));
    if (curl_easy_header(transfer->curl, "ETag", 0, CURLH_HEADER, -1, &etag) == CURLHE_OK) {
        request->etag = pool_text(batch->pool, etag->value);
    }
    batch->done += request->is_done;
    batch->failed += !request->is_done;
    clear(batch, transfer);
}

/* Tries each unfinished request once, but gives up early on a server that fails them all. */
static void try_each(struct batch *batch, struct s3_requests *requests)
{
    size_t next = 0;
    for (size_t active = 1; active > 0;) {
        active = 0;
        for (struct transfer *place = batch->transfers; place < batch->transfers + AT_ONCE;
             place++) {
            while (!place->request && next < requests->count && !batch->is_hopeless &&
                   batch->failed < AT_ONCE + batch->done) {
                if (!requests->items[next++].is_done) {
                    begin(batch, place, &requests->items[next - 1]);
                }
            }
            active += place->request != NULL;
        }
        int running = 0;
        curl_multi_perform(batch->s3->transfers, &running);
        if (active > 0 && (size_t)running == active) {
            curl_multi_poll(batch->s3->transfers, NULL, 0, SECOND_MS, NULL);
        }
        for (const CURLMsg *ended;
             (ended = curl_multi_info_read(batch->s3->transfers, &running));) {
            finish(batch, ended);
        }
    }
}

bool s3_perform(struct s3 *s3, struct pool *pool, struct s3_requests *requests, struct error *err)
{
    size_t left = requests->count;
    for (int tries = 0; left > 0 && tries < MOST_TRIES;) {
        struct batch batch = {s3, pool, .err = err};
        poll(NULL, 0, tries * tries * FIRST_PAUSE_MS);
        if (s3_credentials_read(pool, &batch.credentials, err)) {
            s3->transfers = s3->transfers ? s3->transfers : must_have(curl_multi_init());
            try_each(&batch, requests);
        }
        if (batch.is_hopeless) {
            return false;
        }
        left -= batch.done;
        tries = batch.done > 0 ? 1 : tries + 1;
    }
    return left == 0;
}
