/* The bytes of a released run: one file's, or all of them end to end. */
#include "base/os/fd.h"
#include "base/text/path.h"
#include "base/text/text.h"
#include "quarantine/release/release.h"
#include "service/http/pace.h"
#include "service/log.h"
#include "service/routes.h"
#include "store/ledger/ledger.h"

#include <curl/curl.h>
#include <stdlib.h>

/* It outlives the exchange's pool. */
struct download {
    struct pool pool;
    struct stores *stores;
    struct store *store; /* whose hold on the run keeps its bytes from expiring */
    struct pace *pace;
    struct sized_blobs blobs; /* none is empty */
    size_t begun;
    int fd;
    int64_t left; /* of the last blob that was begun */
    struct hasher hasher;
};

static bool begin_blob(struct download *download, struct error *err)
{
    const struct sized_blob *blob = &download->blobs.items[download->begun++];
    fd_close(&download->fd);
    download->left = blob->size;
    download->hasher = (struct hasher){0};
    return blobs_open_unchecked(&(struct blobs){download->store}, &blob->sha256, &download->fd,
                                err);
}

/* Damaged bytes never arrive whole: a blob's last piece goes out only if its digest is right. */
static ssize_t read_download(void *context, UNUSED uint64_t offset, char *out, size_t room)
{
    struct download *download = context;
    int64_t in_hand_ms = pace_pause(download->pace);
    bool is_open = download->left > 0 || begin_blob(download, &(struct error){0});
    const struct digest *sha256 = &download->blobs.items[download->begun - 1].sha256;
    ssize_t got = is_open ? fd_read(download->fd, out, MIN(room, (size_t)download->left)) : -1;
    bool is_sound = got > 0;
    if (is_sound) {
        hasher_add(&download->hasher, out, (size_t)got);
        download->left -= got;
    }
    if (is_sound && download->left == 0) {
        struct digest found = hasher_finish(&download->hasher);
        is_sound = digest_equal(&found, sha256);
    }
    if (!is_sound) {
        blobs_distrust(download->store, sha256);
        log_event(LEVEL_ERROR, "blob_damaged", json_pack("{s:s}", "sha256", sha256->hex));
    }
    pace_resume(download->pace, in_hand_ms, (size_t)MAX(got, 0));
    return is_sound ? got : MHD_CONTENT_READER_END_WITH_ERROR;
}

static void free_download(void *context)
{
    struct download *download = context;
    fd_close(&download->fd);
    stores_give_back(download->stores, download->store);
    pool_free(&download->pool);
    free(download);
}

static bool reply_files(struct exchange *exchange, const struct artifacts *files, const char *name,
                        struct error *err)
{
    if (!blobs_fetch_files(exchange->gate.store, files, err)) {
        return false;
    }
    struct download *download = must_have(malloc(sizeof(*download)));
    uint64_t size = 0;
    *download = (struct download){
        .stores = &exchange->service->stores, exchange->gate.store, exchange->pace, .fd = -1};
    exchange->gate.store = NULL;
    LIST_EACH(file, files) {
        if (file->size > 0) {
            LIST_ADD(&download->pool, &download->blobs,
                     (struct sized_blob){file->sha256, file->size});
            size += (uint64_t)file->size;
        }
    }
    if (size > 0 && !begin_blob(download, err)) {
        free_download(download);
        return false;
    }
    exchange->response = must_have(MHD_create_response_from_callback(
        size, FD_CHUNK_SIZE, read_download, download, free_download));
    char *escaped = must_have(curl_easy_escape(NULL, text_to_utf8(&exchange->pool, name), 0));
    reply_header(exchange, "Content-Disposition",
                 pool_format(&exchange->pool, "attachment; filename*=UTF-8''%s", escaped));
    curl_free(escaped);
    return reply_header(exchange, "Content-Type", "application/octet-stream");
}

static bool reply_one(struct exchange *exchange, const struct run *run, const char *path,
                      struct error *err)
{
    struct artifacts released = run_released_files(&exchange->pool, run);
    const struct artifact *found = artifacts_find(&released, path);
    if (!found || !artifact_has_bytes(found)) {
        return error_set(err, ERROR_NOT_FOUND, "run %s has no file with the path \"%s\"",
                         run->request.run_id, path);
    }
    struct artifact file = *found;
    return reply_files(exchange, &(struct artifacts){&file, 1}, path_base(path), err) &&
           reply_header(exchange, "ETag", pool_format(&exchange->pool, "\"%s\"", file.sha256.hex));
}

/* Each request reads the whole run from the ledger, so one for each file would be quadratic. */
bool api_download(struct exchange *exchange, struct error *err)
{
    const char *path = exchange_parameter(exchange, "path");
    bool wants_all = false;
    struct run run;
    if (!exchange_flag(exchange, "all", &wants_all, err) ||
        !gate_load_pinned(&exchange->gate, &exchange->pool, exchange->operand, &run, err) ||
        !release_check_downloadable(&exchange->gate, &run, err)) {
        return false;
    }
    if (wants_all == (path != NULL)) {
        return error_set(err, ERROR_USAGE, "a download needs either a path or all=true");
    }
    if (path) {
        return reply_one(exchange, &run, path, err);
    }
    struct artifacts released = run_released_files(&exchange->pool, &run);
    struct artifacts files = release_distinct_files(&exchange->pool, &released);
    return reply_files(exchange, &files, run.request.attempt_id, err);
}
