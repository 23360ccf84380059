#include "service/api/upload.h"

#include "base/os/clock.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "quarantine/hosted/delivery.h"
#include "quarantine/hosted/shelf.h"
#include "service/routes.h"
#include "store/queue.h"

#include <string.h>

#define LARGEST_ORDER (64 * MIB)
#define TURN_PATIENCE_MS MINUTE_MS
enum {
    PARSER_BUFFER_SIZE = 64 * 1024,
    MOST_PARTS = 1000000,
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
    int64_t size;
    struct digest sha256;
};

struct upload {
    struct acceptance acceptance;
    struct delivery *delivery;
    struct MHD_PostProcessor *parser; /* NULL where the whole body is the order */
    struct {
        LIST_OF(struct part);
    } parts;
    bool has_failed;
    struct error failure;
};

static bool add_to_order(struct exchange *exchange, const char *bytes, size_t size,
                         struct error *err)
{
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

static bool begin_part(struct exchange *exchange, const char *name, const char *file_name,
                       struct error *err)
{
    struct upload *upload = exchange->upload;
    int kind = 0;
    if (!finish_part(upload, err) ||
        !choose_word("part", name ? name : "", part_names, &kind, err)) {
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

/* The parser can report the start of a part twice: once with no bytes, and then with some. */
static bool is_under_way(const struct upload *upload, const char *name, const char *file_name,
                         uint64_t offset)
{
    const struct part *part = upload->parts.count > 0 ? LIST_LAST(&upload->parts) : NULL;
    return part && (uint64_t)part->size == offset && text_equal(part_names[part->kind], name) &&
           text_equal(part->file_name, file_name);
}

static enum MHD_Result on_part(void *context, UNUSED enum MHD_ValueKind kind, const char *name,
                               const char *file_name, UNUSED const char *type, const char *encoding,
                               const char *bytes, uint64_t offset, size_t size)
{
    struct exchange *exchange = context;
    struct upload *upload = exchange->upload;
    struct error *err = &upload->failure;
    bool ok = !encoding || text_is_one_of(encoding, "binary 8bit 7bit") ||
              error_set(err, ERROR_USAGE, "a part cannot be sent as %s", encoding);
    ok = ok && (is_under_way(upload, name, file_name, offset) ||
                begin_part(exchange, name, file_name, err));
    if (ok) {
        struct part *part = LIST_LAST(&upload->parts);
        part->size += (int64_t)size;
        ok = part->kind == PART_ORDER ? add_to_order(exchange, bytes, size, err)
                                      : delivery_add(upload->delivery, bytes, size, err);
    }
    upload->has_failed = !ok;
    return ok ? MHD_YES : MHD_NO;
}

static bool malformed(const struct upload *upload, struct error *err)
{
    *err = upload->failure;
    return !upload->has_failed &&
           error_set(err, ERROR_USAGE, "the body is not whole multipart/form-data");
}

bool upload_add(struct exchange *exchange, const char *bytes, size_t size, struct error *err)
{
    struct upload *upload = exchange->upload;
    if (!upload->parser) {
        return add_to_order(exchange, bytes, size, err);
    }
    return (MHD_post_process(upload->parser, bytes, size) == MHD_YES && !upload->has_failed) ||
           malformed(upload, err);
}

/* Returns whether the body was whole. */
static bool close_parser(struct upload *upload)
{
    struct MHD_PostProcessor *parser = upload->parser;
    upload->parser = NULL;
    return !parser || MHD_destroy_post_processor(parser) == MHD_YES;
}

void upload_close(struct exchange *exchange)
{
    if (exchange->upload) {
        close_parser(exchange->upload);
        delivery_closep(&exchange->upload->delivery);
        exchange->upload = NULL;
        exchange->service->uploads--;
    }
}

/* Uploads count as well as runs, so that one that has been let in always finds room. */
static bool check_room(const struct exchange *exchange, struct error *err)
{
    struct service *service = exchange->service;
    int uploads = service->uploads;
    int64_t depth = 0;
    if (service->phase != PHASE_OPEN) {
        return error_set(err, ERROR_BUSY, "the service is stopping");
    }
    return queue_count(exchange->gate.store, &depth, err) &&
           (depth + uploads <= service->settings.queue ||
            error_set(err, ERROR_BUSY, "the service's queue is full"));
}

static bool read_key(struct exchange *exchange, const char **out, struct error *err)
{
    *out = exchange_header(exchange, "Idempotency-Key");
    return !*out || (**out && strlen(*out) <= LONGEST_KEY && text_is_utf8(*out)) ||
           error_set(err, ERROR_USAGE, "an idempotency key is 1 to %d bytes of UTF-8", LONGEST_KEY);
}

static bool open_parser(struct exchange *exchange, struct error *err)
{
    const char *type = exchange_header(exchange, "Content-Type");
    const char *essence =
        type ? pool_bytes(&exchange->pool, type, strcspn(type, "; ")) : "application/json";
    if (text_is_one_of(essence, "multipart/form-data")) {
        exchange->upload->parser =
            MHD_create_post_processor(exchange->connection, PARSER_BUFFER_SIZE, on_part, exchange);
    }
    return exchange->upload->parser || text_is_one_of(essence, "application/json") ||
           error_set(err, ERROR_USAGE,
                     "the body must be multipart/form-data with a boundary, or application/json");
}

static bool prepare(struct exchange *exchange, bool is_job, struct error *err)
{
    struct upload *upload = exchange->upload = POOL_NEW(&exchange->pool, struct upload);
    struct acceptance *acceptance = &upload->acceptance;
    const char *policy = exchange_parameter(exchange, "policy");
    acceptance->is_job = is_job;
    exchange->service->uploads++;
    return shelf_find(&exchange->pool, exchange->service->settings.policies,
                      exchange->caller.project, policy ? policy : "default",
                      &acceptance->policy_path, err) &&
           read_key(exchange, &acceptance->idempotency_key, err) && open_parser(exchange, err) &&
           check_room(exchange, err) && delivery_open(&exchange->gate, &upload->delivery, err);
}

bool api_prepare_submission(struct exchange *exchange, struct error *err)
{
    return prepare(exchange, false, err);
}

bool api_prepare_job(struct exchange *exchange, struct error *err)
{
    return prepare(exchange, true, err);
}

static bool add_parts(struct exchange *exchange, struct consignment *consignment, struct error *err)
{
    struct manifest *manifest = &consignment->manifest;
    LIST_EACH(part, &exchange->upload->parts) {
        struct artifact file = {part->file_name, ARTIFACT_FILE, part->sha256,
                                .modified_at = clock_now_ms()};
        if (part->kind == PART_FILE) {
            LIST_ADD(&exchange->pool, &manifest->artifacts, file);
        } else if (part->kind == PART_INPUT) {
            LIST_ADD(&exchange->pool, &manifest->inputs, file);
        } else if (part->kind == PART_RECEIPT && digest_is_set(&consignment->receipt)) {
            return error_set(err, ERROR_USAGE, "there are two receipts");
        } else if (part->kind == PART_RECEIPT) {
            consignment->receipt = part->sha256;
        }
    }
    return true;
}

bool api_accept(struct exchange *exchange, struct error *err)
{
    struct upload *upload = exchange->upload;
    struct acceptance *acceptance = &upload->acceptance;
    struct consignment consignment;
    if (!close_parser(upload)) {
        return malformed(upload, err);
    }
    if (!finish_part(upload, err) ||
        !exchange_take_turn(exchange, &exchange->service->helper_turns, TURN_PATIENCE_MS, err) ||
        !exchange_read_body(exchange, &consignment_codec, &consignment, err) ||
        !add_parts(exchange, &consignment, err) ||
        !delivery_accept(upload->delivery, &consignment, acceptance, err)) {
        return false;
    }
    exchange->status = acceptance->is_repeat ? MHD_HTTP_OK : MHD_HTTP_ACCEPTED;
    reply_header(exchange, "Location",
                 pool_format(&exchange->pool, "/v1/runs/%s", acceptance->run.request.run_id));
    return reply_run(exchange, &acceptance->run);
}
