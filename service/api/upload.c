#include "service/api/upload.h"

#include "base/os/clock.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "quarantine/release/release.h"
#include "report/json.h"
#include "service/api/inline_files.h"
#include "service/api/reading.h"
#include "service/hosted/delivery.h"
#include "service/hosted/policy_folder.h"
#include "service/http/guard.h"
#include "service/http/multipart.h"
#include "service/routes.h"

#include <string.h>

#define LARGEST_ORDER (64 * MIB)
enum {
    MOST_PARTS = 1000000,
    MOST_ORDER_VALUES = 3000000,
    LONGEST_KEY = 255,
};

enum part_kind {
    PART_ORDER,
    PART_FILE,
    PART_INPUT,
    PART_RECEIPT,
    PART_BLOB, /* bytes that the order names by their digest */
};

static const char *const part_names[] = {"order", "file", "input", "receipt", "blob", NULL};

struct part {
    enum part_kind kind;
    const char *file_name;
    struct digest sha256;
};

struct upload {
    struct acceptance acceptance;
    struct delivery *delivery;
    int64_t wait_ms;
    bool wants_files;
    bool is_form; /* or else the whole body is the order */
    struct multipart form;
    size_t order_values; /* at most */
    struct {
        LIST_OF(struct part);
    } parts;
};

/* Once parsed, a value takes hundreds of bytes, however few it was written in. */
static bool add_to_order(struct exchange *exchange, const char *bytes, size_t size,
                         struct error *err)
{
    struct upload *upload = exchange->upload;
    for (size_t i = 0; i < size; i++) {
        upload->order_values += bytes[i] == ',' || bytes[i] == '[' || bytes[i] == '{';
    }
    if (upload->order_values > MOST_ORDER_VALUES) {
        return error_set(err, ERROR_TOO_LARGE, "the order has over %d values", MOST_ORDER_VALUES);
    }
    buffer_add(&exchange->body, bytes, size);
    return exchange->body.size <= LARGEST_ORDER ||
           error_set(err, ERROR_TOO_LARGE, "the order, with its list of files, is over %s",
                     size_format(LARGEST_ORDER).text);
}

static bool finish_part(struct upload *upload, struct error *err)
{
    struct part *part = upload->parts.count > 0 ? LIST_LAST(&upload->parts) : NULL;
    return !part || part->kind == PART_ORDER ||
           delivery_finish_file(upload->delivery, &part->sha256, err);
}

static bool begin_part(void *context, const char *name, const char *file_name, struct error *err)
{
    struct exchange *exchange = context;
    struct upload *upload = exchange->upload;
    int kind = 0;
    if (!finish_part(upload, err) || !choose_word("part", name, part_names, &kind, err)) {
        return false;
    }
    if ((kind == PART_FILE || kind == PART_INPUT) && !file_name) {
        return error_set(err, ERROR_USAGE, "a part named %s needs a filename", name);
    }
    if (upload->parts.count == MOST_PARTS) {
        return error_set(err, ERROR_TOO_LARGE, "an upload has at most %d parts", MOST_PARTS);
    }
    LIST_ADD(&exchange->pool, &upload->parts,
             (struct part){(enum part_kind)kind, pool_text(&exchange->pool, file_name)});
    return kind == PART_ORDER || delivery_begin_file(upload->delivery, err);
}

static bool add_to_part(void *context, const char *bytes, size_t size, struct error *err)
{
    struct exchange *exchange = context;
    const struct upload *upload = exchange->upload;
    return LIST_LAST(&upload->parts)->kind == PART_ORDER
               ? add_to_order(exchange, bytes, size, err)
               : delivery_add(upload->delivery, bytes, size, err);
}

bool upload_add(struct exchange *exchange, const char *bytes, size_t size, struct error *err)
{
    struct upload *upload = exchange->upload;
    return upload->is_form ? multipart_add(&upload->form, bytes, size, err)
                           : add_to_order(exchange, bytes, size, err);
}

void upload_close(struct exchange *exchange)
{
    if (exchange->upload) {
        multipart_close(&exchange->upload->form);
        delivery_closep(&exchange->upload->delivery);
        exchange->upload = NULL;
    }
}

static bool read_key(struct exchange *exchange, const char **out, struct error *err)
{
    *out = exchange_header(exchange, "Idempotency-Key");
    return !*out || (**out && strlen(*out) <= LONGEST_KEY && text_is_utf8(*out)) ||
           error_set(err, ERROR_USAGE, "an idempotency key is 1 to %d bytes of UTF-8", LONGEST_KEY);
}

static bool open_body(struct exchange *exchange, struct error *err)
{
    struct upload *upload = exchange->upload;
    const char *type = exchange_header(exchange, "Content-Type");
    const char *essence =
        type ? pool_bytes(&exchange->pool, type, strcspn(type, "; ")) : "application/json";
    upload->is_form = type && multipart_open(&upload->form, &exchange->pool, type,
                                             (struct part_sink){begin_part, add_to_part, exchange});
    return upload->is_form || text_is_one_of(essence, "application/json") ||
           error_set(err, ERROR_USAGE,
                     "the body must be multipart/form-data with a boundary, or application/json");
}

static bool prepare(struct exchange *exchange, bool is_job, struct error *err)
{
    struct upload *upload = exchange->upload = POOL_NEW(&exchange->pool, struct upload);
    struct acceptance *acceptance = &upload->acceptance;
    const char *policy = exchange_parameter(exchange, "policy");
    acceptance->is_job = is_job;
    return policy_folder_find(&exchange->pool, exchange->service->settings.policies,
                              exchange->caller.project, policy ? policy : "default",
                              &acceptance->policy_path, err) &&
           exchange_duration(exchange, "wait", &upload->wait_ms, err) &&
           exchange_flag(exchange, "inline", &upload->wants_files, err) &&
           read_key(exchange, &acceptance->idempotency_key, err) && open_body(exchange, err) &&
           exchange_reserve_queue_slot(exchange, err) &&
           delivery_open(&exchange->gate, &upload->delivery, err);
}

bool api_prepare_submission(struct exchange *exchange, struct error *err)
{
    return prepare(exchange, false, err);
}

bool api_prepare_job(struct exchange *exchange, struct error *err)
{
    return prepare(exchange, true, err);
}

static bool add_parts(struct exchange *exchange, struct upload_manifest *upload_manifest,
                      struct error *err)
{
    struct manifest *manifest = &upload_manifest->manifest;
    LIST_EACH(part, &exchange->upload->parts) {
        struct artifact file = {part->file_name, ARTIFACT_FILE, part->sha256,
                                .modified_at = clock_now_ms()};
        if (part->kind == PART_FILE) {
            LIST_ADD(&exchange->pool, &manifest->artifacts, file);
        } else if (part->kind == PART_INPUT) {
            LIST_ADD(&exchange->pool, &manifest->inputs, file);
        } else if (part->kind == PART_RECEIPT && digest_is_set(&manifest->receipt)) {
            return error_set(err, ERROR_USAGE, "there are two receipts");
        } else if (part->kind == PART_RECEIPT) {
            manifest->receipt = part->sha256;
        }
    }
    return true;
}

/* Giving out the files is a release, and is recorded as one. */
static bool reply_when_checked(struct exchange *exchange, const struct upload *upload,
                               struct error *err)
{
    const struct gate *gate = &exchange->gate;
    const char *attempt_id = upload->acceptance.run.request.attempt_id;
    struct wait_options wait = {clock_monotonic_ms() + MIN(upload->wait_ms, LONGEST_WAIT_MS)};
    json_t *files = NULL;
    struct run run;
    exchange->status = 0;
    upload_close(exchange);
    exchange_give_up_turns(exchange);
    notifier_signal(&exchange->service->news);
    if (!await_run(exchange, attempt_id, wait, &run, err) ||
        (upload->wants_files && state_is_releasable(run_state(&run)) &&
         (!gate_load_pinned(gate, gate->pool, attempt_id, &run, err) ||
          !gate_release_elsewhere(gate, attempt_id, "client", exchange_peer(exchange), &run, err) ||
          !inline_files(gate, &run, &files, err)))) {
        return error_wrap(err, "run %s is on record", attempt_id);
    }
    json_t *report = exchange_report(exchange, &run);
    if (files) {
        json_object_set_new(report, "files", files);
    }
    exchange->status = state_has_ended(run_state(&run)) ? MHD_HTTP_OK : MHD_HTTP_ACCEPTED;
    return reply_json(exchange, report);
}

bool api_accept(struct exchange *exchange, struct error *err)
{
    struct upload *upload = exchange->upload;
    struct acceptance *acceptance = &upload->acceptance;
    struct upload_manifest upload_manifest;
    if ((upload->is_form && !multipart_finish(&upload->form, err)) || !finish_part(upload, err) ||
        !exchange_acquire_slot(exchange, &exchange->service->helper_turns, MINUTE_MS, err) ||
        !guard_readmit(exchange, err) ||
        !exchange_read_body(exchange, &upload_manifest_codec, &upload_manifest, err) ||
        !add_parts(exchange, &upload_manifest, err) ||
        !delivery_accept(upload->delivery, &upload_manifest, acceptance, err)) {
        return false;
    }
    exchange->status = acceptance->is_repeat ? MHD_HTTP_OK : MHD_HTTP_ACCEPTED;
    reply_header(exchange, "Location",
                 pool_format(&exchange->pool, "/v1/runs/%s", acceptance->run.request.run_id));
    return upload->wait_ms > 0 || upload->wants_files ? reply_when_checked(exchange, upload, err)
                                                      : reply_run(exchange, &acceptance->run);
}
