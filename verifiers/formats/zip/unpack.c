/* One zip entry's content, held against what its headers declare. */
#include "verifiers/formats/listing.h"

#include "verifiers/formats/zip/directory.h"

#include <isa-l/crc.h>
#include <string.h>

enum method {
    METHOD_STORED = 0,
    METHOD_DEFLATE = 8,
    METHOD_BZIP2 = 12,
    METHOD_LZMA = 14,
    METHOD_ZSTD = 93,
    METHOD_XZ = 95,
    METHOD_PPMD = 98,
};

enum {
    DESCRIPTOR_SIZE = 16
};

/* A streaming reader ends a stored entry at the first descriptor that fits the bytes before it. */
static bool holds_own_descriptor(const uint8_t *chunk, size_t size, int64_t chunk_at)
{
    const uint8_t *end = chunk + size;
    for (const uint8_t *at = chunk;
         (at = memmem(at, (size_t)(end - at), "PK\7\b", 4)) && end - at >= DESCRIPTOR_SIZE; at++) {
        if (little_endian(at + 8, 4) == (uint32_t)(chunk_at + (at - chunk))) {
            return true;
        }
    }
    return false;
}

static uint32_t check_stored(struct listing *listing, const struct member *member)
{
    enum {
        STEP = 64 * 1024
    };
    uint8_t chunk[STEP + DESCRIPTOR_SIZE];
    uint32_t crc = 0;
    bool ends_early = false;
    for (int64_t at = 0; at < member->data.size; at += STEP) {
        size_t got = source_read(member->data, at, chunk, sizeof(chunk));
        crc = crc32_gzip_refl(crc, chunk, MIN(got, STEP));
        ends_early |= (member->zip.flags & ZIP_DESCRIPTOR) && holds_own_descriptor(chunk, got, at);
    }
    if (ends_early) {
        collector_add(&listing->findings, RULE_ARCHIVE_AMBIGUOUS, member->name,
                      "its data holds a descriptor, where a streaming reader would end it");
    }
    return crc;
}

static enum decoded decode_zip_lzma(const struct member *member, int64_t *offset, struct sink *sink)
{
    enum {
        VERSION_SIZE = 4,
        PROPERTIES_SIZE = 5
    };
    uint8_t header[LZMA_HEADER_SIZE];
    if (!source_read_exact(member->data, VERSION_SIZE, header, PROPERTIES_SIZE)) {
        return DECODED_CUT_SHORT;
    }
    uint64_t size = member->zip.flags & ZIP_LZMA_END_MARKER ? UINT64_MAX : (uint64_t)member->size;
    for (size_t i = PROPERTIES_SIZE; i < sizeof(header); i++, size >>= 8) {
        header[i] = (uint8_t)size;
    }
    *offset = VERSION_SIZE + PROPERTIES_SIZE;
    return decode_lzma_with_header(header, member->data, offset, sink);
}

static enum decoded decode(const struct member *member, int64_t *offset, struct sink *sink)
{
    struct source with_header = {member->data.fd, member->data.start - member->zip.header_size,
                                 member->data.size + member->zip.header_size};
    switch (member->zip.method) {
    case METHOD_DEFLATE:
        return decode_deflate(member->data, offset, sink);
    case METHOD_BZIP2:
        return decode_bzip2(member->data, offset, sink);
    case METHOD_LZMA:
        return decode_zip_lzma(member, offset, sink);
    case METHOD_ZSTD:
        return decode_zstd(member->data, offset, sink);
    case METHOD_XZ:
        return decode_xz(member->data, offset, sink);
    case METHOD_PPMD:
        *offset = member->data.size;
        return library_decode(with_header, CONTAINER_ZIP, sink);
    default:
        return DECODED_UNSUPPORTED;
    }
}

struct source zip_unpack(struct listing *listing, const struct member *member)
{
    struct sink sink = listing->blank_sink;
    struct source content = member->data;
    int64_t used = member->data.size;
    enum decoded status = DECODED_WHOLE;
    if (member->zip.method == METHOD_STORED || member->data.size == 0) {
        status = budget_charge(sink.budget, content.size) ? DECODED_WHOLE : DECODED_STOPPED;
        sink.size = content.size;
        sink.crc = check_stored(listing, member);
    } else {
        used = 0;
        sink.wants_crc = true;
        status = decode(member, &used, &sink);
        content = sink_result(&sink);
    }

    if (status == DECODED_WHOLE && (sink.size != member->size || used != member->data.size)) {
        collector_add(&listing->findings, RULE_ARCHIVE_AMBIGUOUS, member->name,
                      "its data is not of the size that its headers declare");
    } else if (status == DECODED_WHOLE && sink.crc != member->zip.crc) {
        status = DECODED_DAMAGED;
    }
    listing_report_decoded(listing, member->name, status);
    return content;
}
