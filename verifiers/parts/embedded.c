/*
 * Compressed streams and archives in the middle of other bytes: a kernel behind its loader, a
 * program's resources, a database's blobs. Any file holds these signatures by chance, so a stream
 * counts only if it decodes to its end, and an archive only if its header proves itself.
 */
#include "verifiers/formats/payload.h"
#include "verifiers/formats/shapes.h"
#include "verifiers/parts/decoders.h"

#include <string.h>

/* Bytes that may be read and written in vain. Only a file built to waste time needs more. */
#define WASTE_ALLOWANCE (64 * MIB)
enum {
    WASTE_PER_BYTE = 8,
    WASTE_PER_TRY = 64,
    WASTE_PER_ARCHIVE_TRY = 4096
};

static const struct signature {
    const char *bytes;
    const char *name;
    decoder *decode; /* NULL for an archive */
} signatures[] = {
    {"\x1f\x8b\x08", "gzip", decode_zlib_or_gzip},
    {"\x78\x01", "zlib", decode_zlib_or_gzip},
    {"\x78\x5e", "zlib", decode_zlib_or_gzip},
    {"\x78\x9c", "zlib", decode_zlib_or_gzip},
    {"\x78\xda", "zlib", decode_zlib_or_gzip},
    {"\xfd\x37zXZ", "xz", decode_xz},
    {"BZh", "bzip2", decode_bzip2},
    {ZSTD_MAGIC, "zstd", decode_zstd},
    {LZ4_MAGIC, "lz4", decode_lz4},
    {"\x02\x21\x4c\x18", "lz4", decode_legacy_lz4},
    {"7z\xbc\xaf\x27\x1c"},
    {"Rar!\x1a\x07"},
    {"hsqs"},
    {"MSCF"},
    {"PK\5\6"},
};

/* Every byte of every file comes through here, so sixteen places are compared at once. */
typedef int8_t block __attribute__((vector_size(16)));

static block block_at(const uint8_t *at)
{
    block bytes;
    memcpy(&bytes, at, sizeof(bytes));
    return bytes;
}

static bool is_any_set(block flags)
{
    uint64_t halves[2];
    memcpy(halves, &flags, sizeof(halves));
    return (halves[0] | halves[1]) != 0;
}

/* Reads two blocks. Each format has a control or a byte above ASCII among its first sixteen. */
static bool may_start_in_block(const uint8_t *at)
{
    block first = block_at(at);
    if (!is_any_set((first < '\t') | (block_at(at + sizeof(block)) < '\t'))) {
        return false;
    }
    block second = block_at(at + 1);
    block hits = {0};
#pragma GCC unroll 16
    for (size_t i = 0; i < COUNT_OF(signatures); i++) {
        const char *bytes = signatures[i].bytes;
        hits |= (first == (int8_t)bytes[0]) & (second == (int8_t)bytes[1]);
    }
    return is_any_set(hits);
}

static const struct signature *signature_at(const uint8_t *at, size_t room)
{
#pragma GCC unroll 16
    for (size_t i = 0; i < COUNT_OF(signatures); i++) {
        const char *bytes = signatures[i].bytes;
        if (at[0] == (uint8_t)bytes[0] && memcmp(at, bytes, MIN(room, strlen(bytes))) == 0) {
            return &signatures[i];
        }
    }
    return NULL;
}

bool embedded_may_start(const uint8_t bytes[3])
{
    return signature_at(bytes, 3) != NULL;
}

struct search {
    struct parts *parts;
    struct source bytes; /* of the file, up to the end of the range */
    size_t taken_to;     /* the end of the last thing that was found */
    int64_t waste_left;
};

/* Programs are full of icons, whose streams hold pixels. */
static bool is_png_data(const struct parts *parts, size_t at)
{
    return at >= 4 && memcmp(parts->bytes + at - 4, "IDAT", 4) == 0;
}

static void try_stream(struct search *search, const struct signature *signature, size_t at)
{
    struct parts *parts = search->parts;
    int64_t end = (int64_t)at;
    if (signature->decode(search->bytes, &end, &parts->sink) == DECODED_WHOLE) {
        part_end(parts, MEMBER_GUESS, "%s at offset %zu", signature->name, at);
        search->taken_to = (size_t)end;
    } else {
        search->waste_left -= WASTE_PER_TRY + end - (int64_t)at + parts->sink.size;
        part_drop(parts);
    }
}

static void try_archive(struct search *search, size_t at)
{
    struct source archive = payload_around(search->bytes, (int64_t)at);
    search->waste_left -= WASTE_PER_ARCHIVE_TRY;
    /* The whole file would be searched again, without end. */
    if (archive.size > 0 && (size_t)archive.size < search->parts->size) {
        search->waste_left -= archive.size;
        part_add_in_place(search->parts, (size_t)archive.start, (size_t)archive.size);
        search->taken_to = (size_t)(archive.start + archive.size);
    }
}

static void try_place(struct search *search, size_t at)
{
    const struct signature *signature =
        signature_at(search->parts->bytes + at, (size_t)search->bytes.size - at);
    if (signature && !signature->decode) {
        try_archive(search, at);
    } else if (signature && !is_png_data(search->parts, at)) {
        try_stream(search, signature, at);
    }
}

void embedded_search(struct parts *parts, size_t from, size_t to)
{
    struct search search = {parts, source_in_memory(parts->bytes, to),
                            .waste_left = WASTE_ALLOWANCE + WASTE_PER_BYTE * (int64_t)(to - from)};
    size_t stride_end = from + SEARCH_STRIDE;
    for (size_t at = from; at < to && search.waste_left > 0 && parts_can_go_on(parts);) {
        if (at >= stride_end) {
            parts_drop_pages(parts);
            stride_end = at + SEARCH_STRIDE;
        }
        while (at < stride_end && at + 2 * sizeof(block) <= to &&
               !may_start_in_block(parts->bytes + at)) {
            at += sizeof(block);
        }
        for (size_t end = MIN(at + sizeof(block), to); at < end;
             at = MAX(at + 1, search.taken_to)) {
            try_place(&search, at);
        }
    }
    if (search.waste_left <= 0) {
        parts_report_gap(parts, "it holds too many broken streams");
    }
}
