/* Git's loose objects, packs and bundles. Objects have no file names, so they go by their ids. */
#include "base/data/map.h"
#include "base/text/encode.h"
#include "verifiers/content/byte_cursor.h"
#include "verifiers/formats/listing.h"

#include <inttypes.h>
#include <openssl/evp.h>
#include <string.h>

#define LARGEST_DELTA GIB

enum {
    PACK_HEADER_SIZE = 12,
    TYPE_OFFSET_DELTA = 6,
    TYPE_ID_DELTA = 7,
    COST_OF_COPY = 64, /* in bytes: each one is a read and a write, however short */
    MOST_PASSES = 16,  /* git puts a base behind its delta only when it completes a thin pack */
};

static const char *const type_names[8] = {[1] = "commit", "tree", "blob", "tag"};

struct object {
    int64_t offset;
    int64_t data_at;
    int64_t size; /* of its data, which may be a delta */
    unsigned type;
    int64_t base_offset;
    uint8_t base_id[EVP_MAX_MD_SIZE];
    uint8_t id[EVP_MAX_MD_SIZE];
    struct source content;
    bool is_resolved;
};

struct pack {
    struct listing *listing;
    struct source bytes;
    const EVP_MD *hash;
    size_t id_size;
    struct map by_offset;
    struct map by_id;
    struct {
        LIST_OF(struct object *);
    } waiting; /* for their bases */
};

static void hash_source(const EVP_MD *hash, const char *header, struct source bytes, uint8_t *out)
{
    uint8_t chunk[64 * KIB];
    EVP_MD_CTX *context = must_have(EVP_MD_CTX_new());
    EVP_DigestInit_ex(context, hash, NULL);
    EVP_DigestUpdate(context, header, header ? strlen(header) + 1 : 0);
    for (int64_t at = 0; at < bytes.size; at += (int64_t)sizeof(chunk)) {
        EVP_DigestUpdate(context, chunk, source_read(bytes, at, chunk, sizeof(chunk)));
    }
    EVP_DigestFinal_ex(context, out, NULL);
    EVP_MD_CTX_free(context);
}

/* Only its checksum shows which hash a pack names objects by. */
static bool is_sealed_with(struct pack *pack, const EVP_MD *hash)
{
    uint8_t stated[EVP_MAX_MD_SIZE] = {0};
    uint8_t found[EVP_MAX_MD_SIZE] = {0};
    pack->hash = hash;
    pack->id_size = (size_t)EVP_MD_get_size(hash);
    int64_t end = pack->bytes.size - (int64_t)pack->id_size;
    source_read(pack->bytes, end, stated, pack->id_size);
    hash_source(hash, NULL, source_part(pack->bytes, 0, end), found);
    return memcmp(stated, found, sizeof(found)) == 0;
}

static bool add_member(struct listing *listing, const char *name, struct source content)
{
    return listing_add(listing, (struct member){name, NULL, MEMBER_PART, PACKING_SPOOLED, content});
}

static enum decoded add_object(struct pack *pack, struct object *object, const struct sink *sink)
{
    struct pool *pool = pack->listing->pool;
    const char *type = type_names[object->type];
    char short_id[13];
    object->content = sink_result(sink);
    object->is_resolved = true;
    hash_source(pack->hash, pool_format(pool, "%s %" PRId64, type, sink->size), object->content,
                object->id);
    map_put_bytes(pool, &pack->by_id, object->id, pack->id_size, object);
    hex_encode(object->id, sizeof(short_id) / 2, short_id);
    return add_member(pack->listing, pool_format(pool, "(%s %s)", type, short_id), object->content)
               ? DECODED_WHOLE
               : DECODED_STOPPED;
}

/* Seven bits at a time, the low ones first, going on from `shift`. */
static int64_t take_size(struct byte_cursor *cursor, unsigned shift)
{
    int64_t size = 0;
    for (int byte = 0x80; byte >= 0x80 && shift < 56; shift += 7) {
        byte = byte_cursor_next(cursor);
        size |= (int64_t)(byte & 0x7f) << shift;
    }
    return size;
}

/* A copy's offset or size has only those bytes whose bits are set in `present`. */
static int64_t take_sparse(struct byte_cursor *cursor, unsigned present)
{
    int64_t value = 0;
    for (unsigned i = 0; i < 4; i++) {
        value |= present >> i & 1 ? (int64_t)(byte_cursor_next(cursor) & 0xff) << 8 * i : 0;
    }
    return value;
}

static enum decoded apply_delta(struct source delta, struct source base, struct sink *sink)
{
    struct byte_cursor cursor = {delta};
    take_size(&cursor, 0);
    int64_t size = take_size(&cursor, 0);
    bool has_room = budget_foresee(sink->budget, size);
    for (int code = 0; has_room && budget_charge(sink->budget, COST_OF_COPY) &&
                       (code = byte_cursor_next(&cursor)) > 0;) {
        if (code < 0x80) {
            has_room = sink_copy(sink, source_part(delta, cursor.offset, code));
            cursor.offset += code;
        } else {
            int64_t offset = take_sparse(&cursor, (unsigned)code & 0x0f);
            int64_t length = take_sparse(&cursor, (unsigned)code >> 4 & 0x07);
            has_room = sink_copy(sink, source_part(base, offset, length ? length : 0x10000));
        }
    }
    /* A walk that only measures has not kept the base. */
    has_room = has_room &&
               (!sink->only_measures || budget_charge(sink->budget, MAX(0, size - sink->size)));
    return !has_room                                   ? DECODED_STOPPED
           : sink->size == size || sink->only_measures ? DECODED_WHOLE
                                                       : DECODED_DAMAGED;
}

/* A delta whose base has not been seen yet is left to wait. `end` is set in either case. */
static enum decoded read_delta(struct pack *pack, struct object *object, int64_t *end)
{
    struct listing *listing = pack->listing;
    AUTO_BUFFER delta = {0};
    struct sink sink = {
        .budget = listing->blank_sink.budget, .memory = &delta, .room = object->size};
    if (!budget_charge(sink.budget, object->size) || object->size > LARGEST_DELTA) {
        return sink.budget->is_spent ? DECODED_STOPPED : DECODED_UNSUPPORTED;
    }
    *end = object->data_at;
    if (decode_zlib_or_gzip(pack->bytes, end, &sink) != DECODED_WHOLE) {
        return DECODED_DAMAGED;
    }
    const struct object *base =
        object->type == TYPE_ID_DELTA
            ? map_get_bytes(&pack->by_id, object->base_id, pack->id_size)
            : map_get_bytes(&pack->by_offset, &object->base_offset, sizeof(object->base_offset));
    if (!base || !base->is_resolved) {
        LIST_ADD(listing->pool, &pack->waiting, object);
        return DECODED_WHOLE;
    }
    sink = listing->blank_sink;
    object->type = base->type;
    enum decoded status =
        apply_delta(source_in_memory(buffer_text(&delta), delta.size), base->content, &sink);
    return status == DECODED_WHOLE ? add_object(pack, object, &sink) : status;
}

static struct object *take_header(struct pack *pack, int64_t offset)
{
    struct byte_cursor cursor = {pack->bytes, offset};
    struct object *object = POOL_NEW(pack->listing->pool, struct object);
    int byte = byte_cursor_next(&cursor);
    *object = (struct object){.offset = offset, .type = (unsigned)byte >> 4 & 7};
    object->size = (byte & 0x0f) | (byte >= 0x80 ? take_size(&cursor, 4) : 0);
    if (object->type == TYPE_OFFSET_DELTA) {
        int64_t distance = -1;
        for (byte = 0x80; byte >= 0x80 && distance < offset;) {
            byte = byte_cursor_next(&cursor);
            distance = (distance + 1) << 7 | (byte & 0x7f);
        }
        object->base_offset = offset - distance;
    } else if (object->type == TYPE_ID_DELTA) {
        source_read(pack->bytes, cursor.offset, object->base_id, pack->id_size);
        cursor.offset += (int64_t)pack->id_size;
    }
    object->data_at = cursor.offset;
    map_put_bytes(pack->listing->pool, &pack->by_offset, &object->offset, sizeof(offset), object);
    return object;
}

static enum decoded read_object(struct pack *pack, int64_t *offset)
{
    struct object *object = take_header(pack, *offset);
    if (object->type >= TYPE_OFFSET_DELTA) {
        return read_delta(pack, object, offset);
    }
    struct sink sink = pack->listing->blank_sink;
    *offset = object->data_at;
    enum decoded status = type_names[object->type] ? decode_zlib_or_gzip(pack->bytes, offset, &sink)
                                                   : DECODED_DAMAGED;
    return status == DECODED_WHOLE ? add_object(pack, object, &sink) : status;
}

static enum decoded resolve_waiting(struct pack *pack)
{
    enum decoded status = DECODED_WHOLE;
    size_t count = SIZE_MAX;
    for (int pass = 0; pass < MOST_PASSES && pack->waiting.count < count; pass++) {
        count = pack->waiting.count;
        pack->waiting.count = 0;
        for (size_t i = 0; i < count && status == DECODED_WHOLE; i++) {
            status = read_delta(pack, pack->waiting.items[i], &(int64_t){0});
        }
    }
    return status;
}

/* A bundle of recent commits leaves out what they build on. Their deltas hold all that is new. */
static void add_unresolved(struct pack *pack)
{
    struct listing *listing = pack->listing;
    struct sink sink = listing->blank_sink;
    LIST_EACH(object, &pack->waiting) {
        decode_zlib_or_gzip(pack->bytes, &(int64_t){(*object)->data_at}, &sink);
    }
    add_member(listing, "(deltas)", sink_result(&sink));
    collector_add(&listing->findings, RULE_ARCHIVE_UNDECODED, NULL,
                  "it holds changes to objects that it lacks, and only the changes were checked");
}

void git_pack_list(struct listing *listing)
{
    /* A bundle is a list of references, an empty line and a pack. */
    struct source file = listing->source;
    int64_t start = source_starts_with(file, "PACK") ? 0 : source_find(file, 0, "\n\nPACK") + 2;
    struct pack pack = {listing, source_part(file, start, INT64_MAX)};
    uint8_t header[PACK_HEADER_SIZE] = {0};
    source_read(pack.bytes, 0, header, sizeof(header));
    bool is_sealed = is_sealed_with(&pack, EVP_sha1()) || is_sealed_with(&pack, EVP_sha256());

    enum decoded status = DECODED_WHOLE;
    int64_t offset = PACK_HEADER_SIZE;
    uint64_t count = big_endian(header + 8, 4);
    if (count > (uint64_t)listing->blank_sink.budget->limits->max_entries && is_sealed) {
        budget_mark_exceeded(listing->blank_sink.budget, RULE_ARCHIVE_ENTRIES);
        return;
    }
    for (; count > 0 && status == DECODED_WHOLE; count--) {
        status = read_object(&pack, &offset);
    }
    status = status == DECODED_WHOLE ? resolve_waiting(&pack) : status;
    if (status == DECODED_WHOLE && pack.waiting.count > 0) {
        add_unresolved(&pack);
    }
    bool ends_there = is_sealed && offset + (int64_t)pack.id_size == pack.bytes.size;
    listing_report_decoded(listing, NULL,
                           status == DECODED_WHOLE && !ends_there ? DECODED_DAMAGED : status);
    listing->end = file.size;
}

void git_object_list(struct listing *listing)
{
    struct sink sink = listing->blank_sink;
    int64_t end = 0;
    enum decoded status = decode_zlib_or_gzip(listing->source, &end, &sink);
    char header[32] = ""; /* its type, its size and a NUL */
    source_read(sink_result(&sink), 0, header, sizeof(header) - 1);
    add_member(listing, pool_format(listing->pool, "(%.*s)", (int)strcspn(header, " "), header),
               source_part(sink_result(&sink), (int64_t)strlen(header) + 1, INT64_MAX));
    listing_report_decoded(listing, NULL, status);
    if (status == DECODED_WHOLE) {
        listing_end_at(listing, end);
    }
}
