/* Letting a run's files out: the release, their bytes, and an attestation. */
#include "base/os/fd.h"
#include "base/text/path.h"
#include "base/text/text.h"
#include "quarantine/attest/envelope.h"
#include "quarantine/attest/statement.h"
#include "quarantine/release/release.h"
#include "service/http/pace.h"
#include "service/log.h"
#include "service/routes.h"
#include "store/ledger.h"

#include <curl/curl.h>
#include <stdlib.h>

struct place {
    const char *host;
    const char *folder;
};

bool api_release(struct exchange *exchange, struct error *err)
{
    static const struct field fields[] = {FIELD(struct place, host), FIELD(struct place, folder)};
    struct place place;
    struct run run;
    return exchange_read_body(exchange, &(struct codec)CODEC(struct place, fields), &place, err) &&
           gate_release_elsewhere(
               &exchange->gate, exchange->operand, place.host ? place.host : "client",
               place.folder ? place.folder : exchange_peer(exchange), &run, err) &&
           reply_run(exchange, &run);
}

/* It outlives the exchange's pool. */
struct download {
    int fd;
    struct digest sha256;
    int64_t left;
    struct hasher hasher;
    struct pace *pace;
};

/* Damaged bytes never arrive whole: the last piece goes out only if the digest is right. */
static ssize_t read_download(void *context, UNUSED uint64_t offset, char *out, size_t room)
{
    struct download *download = context;
    int64_t in_hand_ms = pace_pause(download->pace);
    ssize_t got = fd_read(download->fd, out, MIN(room, (size_t)download->left));
    bool is_sound = got > 0;
    if (is_sound) {
        hasher_add(&download->hasher, out, (size_t)got);
        download->left -= got;
    }
    if (is_sound && download->left == 0) {
        struct digest found = hasher_finish(&download->hasher);
        is_sound = digest_equal(&found, &download->sha256);
    }
    if (!is_sound) {
        log_event(LEVEL_ERROR, "blob_damaged", json_pack("{s:s}", "sha256", download->sha256.hex));
    }
    pace_resume(download->pace, in_hand_ms, room);
    return is_sound ? got : MHD_CONTENT_READER_END_WITH_ERROR;
}

static void free_download(void *context)
{
    struct download *download = context;
    fd_close(&download->fd);
    free(download);
}

static void describe_attachment(struct exchange *exchange, const struct artifact *file)
{
    char *name =
        must_have(curl_easy_escape(NULL, text_to_utf8(&exchange->pool, path_base(file->path)), 0));
    reply_header(exchange, "Content-Type", "application/octet-stream");
    reply_header(exchange, "Content-Disposition",
                 pool_format(&exchange->pool, "attachment; filename*=UTF-8''%s", name));
    reply_header(exchange, "ETag", pool_format(&exchange->pool, "\"%s\"", file->sha256.hex));
    curl_free(name);
}

bool api_download(struct exchange *exchange, struct error *err)
{
    const char *path = exchange_parameter(exchange, "path");
    struct run run;
    int fd = -1;
    if (!ledger_hold(exchange->gate.store, &exchange->pool, exchange->operand, &run, err) ||
        !release_check_downloadable(&exchange->gate, &run, err)) {
        return false;
    }
    const struct artifact *file = path ? artifacts_find(&run.artifacts, path) : NULL;
    if (!file || !artifact_has_bytes(file)) {
        return error_set(err, path ? ERROR_NOT_FOUND : ERROR_USAGE,
                         "run %s has no file with the path \"%s\"", run.request.run_id,
                         path ? path : "");
    }
    if (!blobs_open(&(struct blobs){exchange->gate.store}, &file->sha256, &fd, err)) {
        return false;
    }
    struct download *download = must_have(malloc(sizeof(*download)));
    *download = (struct download){fd, file->sha256, file->size, .pace = exchange->pace};
    exchange->response = must_have(MHD_create_response_from_callback(
        (uint64_t)file->size, FD_CHUNK_SIZE, read_download, download, free_download));
    describe_attachment(exchange, file);
    return true;
}

struct attestation_wish {
    const char *predicate;
};

bool api_attest(struct exchange *exchange, struct error *err)
{
    static const struct field fields[] = {FIELD(struct attestation_wish, predicate)};
    const struct key *key = &exchange->service->signing_key;
    AUTO_BUFFER statement = {0};
    struct attestation_wish wish;
    struct run run;
    json_t *envelope = NULL;
    int predicate = 0;
    if (!exchange_read_body(exchange, &(struct codec)CODEC(struct attestation_wish, fields), &wish,
                            err) ||
        !choose_word("predicate", wish.predicate, predicate_names, &predicate, err) ||
        !ledger_load(exchange->gate.store, &exchange->pool, exchange->operand, &run, err)) {
        return false;
    }
    if (!key->material) {
        error_record(err, ERROR_CONFLICT, "this service has no key to sign with");
        return error_advise(err, "its operator gives it one with --key");
    }
    return statement_write(&exchange->gate, &run, (enum predicate)predicate, &statement, err) &&
           envelope_seal(key, &statement, &envelope, err) && reply_json(exchange, envelope);
}
