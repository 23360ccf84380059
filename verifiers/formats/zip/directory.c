#include "verifiers/formats/zip/directory.h"

#include <isa-l/crc.h>
#include <string.h>

enum {
    END_SIZE = 22,
    LOCATOR_SIZE = 20,
    END64_SIZE = 56,
    CENTRAL_SIZE = 46,
    LOCAL_SIZE = 30,
    LONGEST_COMMENT = 0xffff,
};

enum {
    EXTRA_ZIP64 = 0x0001,
    EXTRA_UNICODE_PATH = 0x7075,
    EXTRA_ATTRIBUTES = 0x6c78
};
enum {
    HOST_FAT = 0
};

/* Sizes and offsets are capped far below overflow, and far above any file. */
static int64_t number(const uint8_t *bytes, size_t size)
{
    return (int64_t)MIN(little_endian(bytes, size), UINT64_C(1) << 60);
}

static bool has_signature(struct source source, int64_t offset, const char *signature)
{
    return source_starts_with(source_part(source, offset, 4), signature);
}

/* A field of the classic record is either all ones or the same as the ZIP64 record's. */
static int64_t widen(struct zip_directory *directory, int64_t narrow, int64_t ones, int64_t wide)
{
    if (narrow != ones && narrow != (wide & ones)) {
        directory->problem = "its ZIP64 and classic end records disagree";
    }
    return wide;
}

/* Returns where the end records begin. `*stated` is the directory's offset as they give it. */
static int64_t read_zip64_end(struct source source, int64_t end_at, struct zip_directory *directory,
                              int64_t *stated)
{
    uint8_t locator[LOCATOR_SIZE];
    uint8_t record[END64_SIZE];
    int64_t locator_at = end_at - LOCATOR_SIZE;
    if (!has_signature(source, locator_at, "PK\6\7") ||
        !source_read_exact(source, locator_at, locator, sizeof(locator))) {
        return end_at;
    }
    /* Some tools follow the locator, and others assume that the record lies just before it. */
    int64_t located_at = number(locator + 8, 8);
    int64_t record_at = locator_at - END64_SIZE;
    record_at = has_signature(source, record_at, "PK\6\6") ? record_at : located_at;
    if (!has_signature(source, record_at, "PK\6\6") ||
        !source_read_exact(source, record_at, record, sizeof(record))) {
        return end_at;
    }

    directory->entry_count =
        (uint64_t)widen(directory, (int64_t)directory->entry_count, 0xffff, number(record + 32, 8));
    directory->size = widen(directory, directory->size, 0xffffffff, number(record + 40, 8));
    *stated = widen(directory, *stated, 0xffffffff, number(record + 48, 8));
    directory->is_split = number(record + 16, 8) != 0;
    if (located_at != *stated + directory->size ||
        record_at + 12 + number(record + 4, 8) != locator_at) {
        directory->problem = "its ZIP64 locator does not point at the end record before it";
    }
    return record_at;
}

static bool read_end(struct source source, int64_t end_at, const uint8_t *record,
                     struct zip_directory *out)
{
    *out = (struct zip_directory){
        .entry_count = little_endian(record + 10, 2),
        .size = number(record + 12, 4),
        .comment_at = end_at + END_SIZE,
        .end = MIN(source.size, end_at + END_SIZE + number(record + 20, 2)),
        .is_split = number(record + 4, 4) != 0,
    };
    int64_t stated = number(record + 16, 4);
    int64_t records_at = read_zip64_end(source, end_at, out, &stated);
    out->start = records_at - out->size;
    out->base = out->start - stated;
    if (!out->is_split && number(record + 8, 2) != number(record + 10, 2)) {
        out->problem = "its end record gives two different numbers of entries";
    }
    if (out->size == 0) {
        return out->entry_count == 0 && out->base >= 0;
    }

    bool is_as_stated = has_signature(source, stated, "PK\1\2");
    if (out->base < 0 || !has_signature(source, out->start, "PK\1\2")) {
        out->start = stated;
        out->base = 0;
        out->problem = "its central directory does not end where its end record begins";
        return is_as_stated;
    }
    if (out->base != 0 && is_as_stated) {
        out->problem = "it has two central directories, and tools differ on which they read";
    }
    return true;
}

bool zip_locate(struct source source, struct zip_directory *out)
{
    AUTO_BUFFER tail = {0};
    int64_t tail_at = MAX(0, source.size - END_SIZE - LONGEST_COMMENT);
    source_append(source, tail_at, END_SIZE + LONGEST_COMMENT, &tail);
    if (tail.size < END_SIZE) {
        return false;
    }
    const char *at = tail.bytes + tail.size - END_SIZE + 2;
    /* The signature's third byte is rare, where its first is a common letter. */
    while (at >= tail.bytes + 2 &&
           (at = memrchr(tail.bytes + 2, 5, (size_t)(at - tail.bytes) - 1))) {
        const char *record = at - 2;
        if (memcmp(record, "PK\5\6", 4) == 0 &&
            read_end(source, tail_at + (record - tail.bytes), (const uint8_t *)record, out)) {
            return true;
        }
        at--;
    }
    return false;
}

struct slice {
    const uint8_t *bytes;
    size_t size;
};

/* It holds only the values that did not fit, in this order. */
static void read_zip64_field(struct slice field, struct zip_header *header)
{
    int64_t *const values[] = {&header->size, &header->packed_size, &header->local_offset};
    for (size_t i = 0; i < COUNT_OF(values) && field.size >= 8; i++) {
        if (*values[i] == 0xffffffff) {
            *values[i] = number(field.bytes, 8);
            field = (struct slice){field.bytes + 8, field.size - 8};
        }
    }
}

static void read_unicode_field(struct pool *pool, struct slice field, struct slice name,
                               struct zip_header *header)
{
    if (field.size > 5) {
        header->unicode_name = pool_bytes(pool, field.bytes + 5, field.size - 5);
        header->unicode_name_applies =
            little_endian(field.bytes + 1, 4) == crc32_gzip_refl(0, name.bytes, name.size);
    }
}

/* libarchive's own field, with which a local header can make a link of a file. */
static void read_attributes_field(struct slice field, struct zip_header *header)
{
    uint8_t present = field.size > 0 ? field.bytes[0] : 0;
    size_t at = 1 + (present & 1 ? 2U : 0) + (present & 2 ? 2U : 0);
    if ((present & 4) && field.size >= at + 4) {
        header->mode = (uint32_t)little_endian(field.bytes + at + 2, 2);
    }
}

static void read_extra_fields(struct pool *pool, struct slice extra, struct slice name,
                              struct zip_header *header)
{
    bool has_zip64 = false;
    while (extra.size >= 4 && little_endian(extra.bytes + 2, 2) <= extra.size - 4) {
        uint64_t id = little_endian(extra.bytes, 2);
        struct slice field = {extra.bytes + 4, little_endian(extra.bytes + 2, 2)};
        if (id == EXTRA_ZIP64) {
            header->repeats_a_field |= has_zip64;
            has_zip64 = true;
            read_zip64_field(field, header);
        } else if (id == EXTRA_UNICODE_PATH) {
            header->repeats_a_field |= header->unicode_name != NULL;
            read_unicode_field(pool, field, name, header);
        } else if (id == EXTRA_ATTRIBUTES) {
            read_attributes_field(field, header);
        }
        extra = (struct slice){field.bytes + field.size, extra.size - 4 - field.size};
    }
}

/* `shared` is where the fields that both headers have begin: at the flags. */
static bool read_shared(struct pool *pool, struct source source, int64_t name_at,
                        const uint8_t *shared, struct zip_header *header)
{
    header->flags = (uint16_t)little_endian(shared, 2);
    header->method = (uint16_t)little_endian(shared + 2, 2);
    header->crc = (uint32_t)little_endian(shared + 8, 4);
    header->packed_size = number(shared + 12, 4);
    header->size = number(shared + 16, 4);
    size_t name_size = little_endian(shared + 20, 2);
    size_t extra_size = little_endian(shared + 22, 2);
    header->length += (int64_t)(name_size + extra_size);

    AUTO_BUFFER rest = {0};
    source_append(source, name_at, name_size + extra_size, &rest);
    if (rest.size != name_size + extra_size) {
        return false;
    }
    struct slice name = {(const uint8_t *)buffer_text(&rest), name_size};
    header->name = pool_bytes(pool, name.bytes, name_size);
    header->name_has_nul = strlen(header->name) != name_size;
    read_extra_fields(pool, (struct slice){name.bytes + name_size, extra_size}, name, header);
    return true;
}

bool zip_read_central(struct pool *pool, struct source source,
                      const struct zip_directory *directory, int64_t offset, struct zip_header *out)
{
    uint8_t fixed[CENTRAL_SIZE];
    if (!source_read_exact(source, offset, fixed, sizeof(fixed)) ||
        memcmp(fixed, "PK\1\2", 4) != 0) {
        return false;
    }
    *out = (struct zip_header){
        .mode = fixed[5] == HOST_FAT ? 0 : (uint32_t)little_endian(fixed + 40, 2),
        .local_offset = number(fixed + 42, 4),
        .comment_size = number(fixed + 32, 2),
        .length = CENTRAL_SIZE + number(fixed + 32, 2),
    };
    bool ok = read_shared(pool, source, offset + CENTRAL_SIZE, fixed + 8, out);
    out->local_offset += directory->base;
    return ok;
}

bool zip_read_local(struct pool *pool, struct source source, int64_t offset, struct zip_header *out)
{
    uint8_t fixed[LOCAL_SIZE];
    *out = (struct zip_header){.length = LOCAL_SIZE};
    return source_read_exact(source, offset, fixed, sizeof(fixed)) &&
           memcmp(fixed, "PK\3\4", 4) == 0 &&
           read_shared(pool, source, offset + LOCAL_SIZE, fixed + 6, out);
}

bool zip_find(struct source source, struct zip_span *out)
{
    struct zip_directory directory;
    if (!zip_locate(source, &directory) || directory.size == 0) {
        return false;
    }
    *out = (struct zip_span){directory.base, directory.start, directory.end};
    struct zip_header header;
    for (int64_t at = directory.start; at < directory.start + directory.size; at += header.length) {
        AUTO_POOL pool = {0};
        if (!zip_read_central(&pool, source, &directory, at, &header) ||
            !has_signature(source, header.local_offset, "PK\3\4")) {
            return false;
        }
        out->start = MIN(out->start, header.local_offset);
    }
    return true;
}
