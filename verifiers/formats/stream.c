/* Compression layers: one nameless file, perhaps in several streams one after another. */
#include "verifiers/formats/listing.h"

#include "verifiers/formats/catalog.h"
#include "verifiers/tree/names.h"

#include <string.h>

enum {
    GZIP_HEADER_CRC = 2,
    GZIP_EXTRA = 4,
    GZIP_NAME = 8,
    GZIP_COMMENT = 16
};

/* Reads a text that ends with a NUL, and keeps its beginning. */
static bool take_text(struct source input, int64_t *offset, struct buffer *out)
{
    char chunk[256];
    for (size_t got = 0; (got = source_read(input, *offset, chunk, sizeof(chunk))) > 0;) {
        size_t length = strnlen(chunk, got);
        buffer_add(out, chunk, out->size < 4096 ? length : 0);
        *offset += (int64_t)length;
        if (length < got) {
            ++*offset;
            return true;
        }
    }
    return false;
}

static bool take_gzip_header(struct listing *listing, int64_t *offset)
{
    AUTO_BUFFER name = {0};
    AUTO_BUFFER comment = {0};
    uint8_t header[12] = {0};
    source_read(listing->source, *offset, header, sizeof(header));
    uint8_t flags = header[3];
    int64_t subfield_at = *offset + 16;
    *offset += 10 + (flags & GZIP_EXTRA ? 2 + (int64_t)little_endian(header + 10, 2) : 0);
    listing_add_field(listing, subfield_at, *offset);
    if (((flags & GZIP_NAME) && !take_text(listing->source, offset, &name)) ||
        ((flags & GZIP_COMMENT) && !take_text(listing->source, offset, &comment))) {
        return false;
    }
    *offset += flags & GZIP_HEADER_CRC ? 2 : 0;
    /* Many ordinary tools leave the absolute path of their input here, so only ".." counts. */
    if (name_climbs(buffer_text(&name))) {
        collector_format(&listing->findings, RULE_PATH_TRAVERSAL, NULL,
                         "its gzip header names it \"%s\", which climbs out of its folder",
                         name.bytes);
    }
    return true;
}

static enum decoded decode_gzip(struct listing *listing, int64_t *offset, struct sink *sink)
{
    if (!take_gzip_header(listing, offset)) {
        return DECODED_CUT_SHORT;
    }
    int64_t size_before = sink->size;
    sink->wants_crc = true;
    sink->crc = 0;
    enum decoded status = decode_deflate(listing->source, offset, sink);

    uint8_t trailer[8];
    if (status != DECODED_WHOLE || !source_read_exact(listing->source, *offset, trailer, 8)) {
        return status != DECODED_WHOLE ? status : DECODED_CUT_SHORT;
    }
    *offset += (int64_t)sizeof(trailer);
    bool matches = little_endian(trailer, 4) == sink->crc &&
                   little_endian(trailer + 4, 4) == (uint32_t)(sink->size - size_before);
    return matches ? DECODED_WHOLE : DECODED_DAMAGED;
}

/* LZMA with fixed settings, between a header and a trailer of its own. */
static enum decoded decode_lzip(struct source input, int64_t *offset, struct sink *sink)
{
    uint8_t header[6] = {0};
    source_read(input, *offset, header, sizeof(header));
    *offset += (int64_t)sizeof(header);

    uint32_t window = UINT32_C(1) << (header[5] & 0x1f);
    uint8_t settings[LZMA_HEADER_SIZE];
    memset(settings, 0xff, sizeof(settings));
    settings[0] = 0x5d;
    for (size_t i = 1; i <= sizeof(window); i++, window >>= 8) {
        settings[i] = (uint8_t)window;
    }
    sink->wants_crc = true;
    sink->crc = 0;
    enum decoded status = decode_lzma_with_header(settings, input, offset, sink);

    uint8_t trailer[20];
    if (status != DECODED_WHOLE || !source_read_exact(input, *offset, trailer, sizeof(trailer))) {
        return status != DECODED_WHOLE ? status : DECODED_CUT_SHORT;
    }
    *offset += (int64_t)sizeof(trailer);
    return little_endian(trailer, 4) == sink->crc ? DECODED_WHOLE : DECODED_DAMAGED;
}

/* zstd and lz4 pass over such a frame, whatever it holds. */
static bool is_skippable_frame(enum container container, struct source bytes)
{
    return (container == CONTAINER_ZSTD || container == CONTAINER_LZ4) &&
           source_starts_with(source_part(bytes, 1, 3), "\x2a\x4d\x18");
}

static enum decoded decode_one(struct listing *listing, enum container container, int64_t *offset,
                               struct sink *sink)
{
    static decoder *const decoders[CONTAINER_UNSUPPORTED] = {
        [CONTAINER_BZIP2] = decode_bzip2,       [CONTAINER_XZ] = decode_xz,
        [CONTAINER_LZMA] = decode_lzma,         [CONTAINER_ZSTD] = decode_zstd,
        [CONTAINER_LZ4] = decode_lz4,           [CONTAINER_LZIP] = decode_lzip,
        [CONTAINER_ZLIB] = decode_zlib_or_gzip, [CONTAINER_BROTLI] = decode_brotli,
    };
    struct source rest = source_part(listing->source, *offset, INT64_MAX);
    bool is_legacy_lz4 = container == CONTAINER_LZ4 && source_starts_with(rest, "\x02");
    if (container == CONTAINER_GZIP) {
        return decode_gzip(listing, offset, sink);
    }
    if (is_legacy_lz4) {
        return decode_legacy_lz4(listing->source, offset, sink);
    }
    if (decoders[container]) {
        int64_t body_at = *offset + 8;
        enum decoded status = decoders[container](listing->source, offset, sink);
        if (is_skippable_frame(container, rest)) {
            listing_add_field(listing, body_at, *offset);
        }
        return status;
    }
    *offset = listing->source.size;
    return library_decode(rest, container, sink);
}

/* Moves to the next stream of the same kind, if one follows. */
static bool find_next(const struct listing *listing, enum container container, int64_t *offset)
{
    uint8_t first = 1;
    source_read(listing->source, *offset, &first, 1);
    int64_t next = first == 0 ? source_skip_zeros(listing->source, *offset) : *offset;
    struct source rest = source_part(listing->source, next, INT64_MAX);
    if (!is_skippable_frame(container, rest) && catalog_container(rest) != container) {
        return false;
    }
    *offset = next;
    return true;
}

void stream_list(struct listing *listing, enum container container)
{
    struct sink sink = listing->blank_sink;
    int64_t offset = 0;
    enum decoded status = decode_one(listing, container, &offset, &sink);
    while (status == DECODED_WHOLE && find_next(listing, container, &offset) &&
           budget_charge_entry(sink.budget)) {
        status = decode_one(listing, container, &offset, &sink);
    }

    listing_report_decoded(listing, NULL, status);
    listing_add(listing, (struct member){.kind = MEMBER_LAYER,
                                         .packing = PACKING_SPOOLED,
                                         .data = sink_result(&sink)});
    if (status == DECODED_WHOLE) {
        listing_end_at(listing, offset);
    }
}
