#include "cli/client/transfer.h"

#include "base/data/map.h"
#include "base/os/fd.h"
#include "base/text/text.h"
#include "quarantine/intake/intake.h"
#include "quarantine/release/release.h"
#include "service/hosted/delivery.h"

#include <unistd.h>

/* Its descriptor is open only while it is being sent, since there may be very many. */
struct upload_part {
    const struct blobs *blobs;
    struct digest sha256;
    int64_t size;
    int64_t offset;
    int fd;
};

static size_t read_upload_part(char *out, size_t size, size_t count, void *context)
{
    struct upload_part *upload_part = context;
    struct error told_by_curl;
    if (upload_part->fd < 0 && !blobs_open_unchecked(upload_part->blobs, &upload_part->sha256,
                                                     &upload_part->fd, &told_by_curl)) {
        return CURL_READFUNC_ABORT;
    }
    ssize_t got = pread(upload_part->fd, out, size * count, upload_part->offset);
    upload_part->offset += MAX(got, 0);
    if (got <= 0 || upload_part->offset == upload_part->size) {
        fd_close(&upload_part->fd);
    }
    return got < 0 ? CURL_READFUNC_ABORT : (size_t)got;
}

static int seek_upload_part(void *context, curl_off_t offset, UNUSED int origin)
{
    ((struct upload_part *)context)->offset = offset;
    return CURL_SEEKFUNC_OK;
}

struct packer {
    struct pool *pool;
    const struct blobs *blobs;
    curl_mime *form;
    struct map packed; /* by digest */
};

static void pack(struct packer *packer, const struct artifacts *files)
{
    LIST_EACH(file, files) {
        if (!artifact_has_bytes(file) || map_get(&packer->packed, file->sha256.hex)) {
            continue;
        }
        struct upload_part *upload_part = POOL_NEW(packer->pool, struct upload_part);
        *upload_part = (struct upload_part){packer->blobs, file->sha256, file->size, .fd = -1};
        map_put(packer->pool, &packer->packed, upload_part->sha256.hex, upload_part);
        curl_mimepart *part = must_have(curl_mime_addpart(packer->form));
        curl_mime_name(part, "blob");
        curl_mime_filename(part, upload_part->sha256.hex);
        curl_mime_data_cb(part, file->size, read_upload_part, seek_upload_part, NULL, upload_part);
    }
}

static bool take_receipt(struct intake *intake, const char *path, struct digest *out,
                         struct error *err)
{
    if (!intake_named(intake, "receipt", path, err)) {
        return false;
    }
    bool is_file = intake->artifacts.count == 1 &&
                   text_equal(intake->artifacts.items[0].path, "receipt") &&
                   artifact_has_bytes(intake->artifacts.items);
    *out = is_file ? intake->artifacts.items[0].sha256 : *out;
    return is_file || error_set(err, ERROR_INPUT, "the receipt %s is not a file", path);
}

/*
 * Fields that say nothing are left out, since an older service refuses those that it does not know.
 */
static const char *dump_order(struct pool *pool, const struct upload_manifest *upload_manifest)
{
    AUTO_JSON *order = codec_defer(&upload_manifest_codec, upload_manifest);
    AUTO_JSON *blank = codec_encode(&upload_manifest_codec, &(struct upload_manifest){0});
    AUTO_BUFFER text = {0};
    const char *key = NULL;
    json_t *nothing = NULL;
    json_object_foreach(blank, key, nothing) {
        if (json_equal(json_object_get(order, key), nothing)) {
            json_object_del(order, key);
        }
    }
    json_write(order, JSON_STYLE_COMPACT, &text);
    return pool_text(pool, text.bytes);
}

bool transfer_pack(const struct client *client, const struct gate *gate, const struct blobs *blobs,
                   const struct order *order, struct call *call, struct error *err)
{
    struct upload_manifest upload_manifest = {order->command,
                                              order->parameters,
                                              order->labels,
                                              order->purpose,
                                              order->model,
                                              gate->caller.origin,
                                              order->from,
                                              order->classifications,
                                              order->stdin_path ? STDIN_INPUT : order->stdin_name,
                                              order->environment,
                                              order->limits,
                                              order->start_within_ms};
    struct intake artifacts = {gate->pool, blobs};
    struct intake inputs = artifacts;
    struct intake receipt = artifacts;
    bool ok = intake_submitted(&artifacts, &order->paths, err);
    LIST_EACH(input, &order->inputs) {
        ok = ok && intake_input(&inputs, "", *input, &(struct source_record){0}, err);
    }
    ok = ok &&
         (!order->stdin_path ||
          intake_input(&inputs, "", pool_format(gate->pool, STDIN_INPUT "=%s", order->stdin_path),
                       &(struct source_record){0}, err));
    if (!ok || !intake_finish_inputs(&inputs, err) ||
        (order->receipt_path &&
         !take_receipt(&receipt, order->receipt_path, &upload_manifest.manifest.receipt, err))) {
        return false;
    }
    upload_manifest.manifest.artifacts = artifacts.artifacts;
    upload_manifest.manifest.inputs = inputs.artifacts;
    upload_manifest.manifest.findings = artifacts.notes.findings;

    struct packer packer = {gate->pool, blobs,
                            call->form = must_have(curl_mime_init(client->curl))};
    curl_mimepart *part = must_have(curl_mime_addpart(packer.form));
    curl_mime_name(part, "order");
    curl_mime_data(part, dump_order(gate->pool, &upload_manifest), CURL_ZERO_TERMINATED);
    pack(&packer, &artifacts.artifacts);
    pack(&packer, &inputs.artifacts);
    pack(&packer, &receipt.artifacts);
    return true;
}

/* Cuts a download into its files, by the sizes that the run's records give. */
struct unpacker {
    const struct blobs *blobs;
    struct artifacts files;
    size_t done;
    struct staging staging;
};

static bool finish_file(struct unpacker *unpacker, struct error *err)
{
    const struct artifact *file = &unpacker->files.items[unpacker->done++];
    struct digest found;
    return staging_finish(&unpacker->staging, &found, err) &&
           (digest_equal(&found, &file->sha256) ||
            error_set(err, ERROR_SYSTEM, "the download of %s has the digest %s, and not %s",
                      file->path, found.hex, file->sha256.hex));
}

static bool unpack(void *context, size_t offset, const char *bytes, size_t size, struct error *err)
{
    struct unpacker *unpacker = context;
    struct staging *staging = &unpacker->staging;
    if (offset == 0) {
        staging_abandon(staging);
        unpacker->done = 0;
    }
    while (unpacker->done < unpacker->files.count) {
        if (!staging->blobs && !staging_begin(staging, unpacker->blobs, err)) {
            return false;
        }
        size_t wanted = (size_t)(unpacker->files.items[unpacker->done].size - staging->size);
        if (!staging_add(staging, bytes, MIN(size, wanted), err)) {
            return false;
        }
        if (size < wanted) {
            return true;
        }
        if (!finish_file(unpacker, err)) {
            return false;
        }
        bytes += wanted;
        size -= wanted;
    }
    return size == 0 || error_set(err, ERROR_SYSTEM, "the download is longer than the run's files");
}

bool transfer_fetch(struct client *client, const struct blobs *blobs, const struct run *run,
                    struct error *err)
{
    struct artifacts files = run_released_files(client->pool, run);
    struct unpacker unpacker = {blobs, release_distinct_files(client->pool, &files)};
    AUTO_CALL call = {client_run_path(client, run->request.attempt_id, "/download"),
                      {&(struct pair){"all", "true"}, 1},
                      .sink = {unpack, &unpacker}};
    /* Empty files bring no bytes to set them off. */
    bool ok = unpack(&unpacker, 0, "", 0, err) && client_call(client, &call, err);
    staging_abandon(&unpacker.staging);
    return ok && (unpacker.done == unpacker.files.count ||
                  error_set(err, ERROR_SYSTEM, "the download ends before all of %s has come",
                            unpacker.files.items[unpacker.done].path));
}
