#include "verifiers/formats/payload.h"

#include "base/text/text.h"
#include "verifiers/formats/catalog.h"
#include "verifiers/formats/zip/directory.h"

#include <isa-l/crc.h>
#include <string.h>

/* Well above the size of any tool's extractor. */
#define LONGEST_STUB (2 * MIB)

enum {
    NUL_COMES_WITHIN = 128, /* of the start of any archive */
    HEADER_ROOM = 160
};

static bool has_crc(const uint8_t *stated, size_t width, const uint8_t *bytes, size_t size)
{
    uint64_t mask = (UINT64_C(1) << 8 * width) - 1;
    return little_endian(stated, width) == (crc32_gzip_refl(0, bytes, size) & mask);
}

/* An extractor holds the signature as a constant too. Only a real header has its checksum. */
static bool is_7z_header(const uint8_t *head)
{
    return has_crc(head + 8, 4, head + 12, 20);
}

static bool is_rar_header(const uint8_t *head)
{
    return head[6] == 0 ? has_crc(head + 7, 2, head + 9, 11)
                        : head[12] < 0x80 && has_crc(head + 8, 4, head + 12, 1U + head[12]);
}

/* An AppImage. Version 4, and a block size that agrees with its own logarithm. */
static bool is_squashfs_header(const uint8_t *head)
{
    return little_endian(head + 28, 4) == 4 && head[22] < 32 &&
           little_endian(head + 12, 4) == UINT64_C(1) << head[22];
}

/* A cabinet of version 1.3. */
static bool is_cab_header(const uint8_t *head)
{
    return little_endian(head + 4, 4) == 0 && little_endian(head + 24, 2) == 0x0103;
}

static const struct signature {
    const char *magic;
    bool (*confirm)(const uint8_t *head);
    size_t size_at; /* of the field that states its size, if there is one */
    size_t size_width;
} signatures[] = {
    {"7z\xbc\xaf\x27\x1c", is_7z_header, 12, 7},
    {"Rar!\x1a\x07", is_rar_header},
    {"hsqs", is_squashfs_header, 40, 7},
    {"MSCF", is_cab_header, 8, 4},
};

/* Programs keep cabinets among their resources, and those are found as parts. */
enum {
    SELF_EXTRACTING_COUNT = 3
};

/* The size that the archive at `offset` states, or 0 if there is none. */
static int64_t size_at(struct source file, int64_t offset, const struct signature *signature)
{
    enum {
        HEADER_OF_7Z = 32,
        INDEX_SIZE_OF_7Z_AT = 20
    };
    uint8_t head[HEADER_ROOM] = {0};
    source_read(file, offset, head, sizeof(head));
    if (!text_starts_with((const char *)head, signature->magic) || !signature->confirm(head)) {
        return 0;
    }
    uint64_t size = little_endian(head + signature->size_at, signature->size_width);
    if (signature->confirm == is_7z_header) {
        size += HEADER_OF_7Z + little_endian(head + INDEX_SIZE_OF_7Z_AT, 7);
    }
    return signature->size_width > 0 ? (int64_t)size : file.size - offset;
}

struct source payload_around(struct source file, int64_t offset)
{
    enum {
        ZIP_DIRECTORY_SIZE_AT = 12,
        ZIP_COMMENT_SIZE_AT = 20,
        ZIP_LOCATOR_SIZE = 20
    };
    uint8_t record[ZIP_COMMENT_SIZE_AT + 2];
    struct zip_span zip;
    if (source_read_exact(file, offset, record, sizeof(record)) && record[0] == 'P') {
        size_t size = sizeof(record) + little_endian(record + ZIP_COMMENT_SIZE_AT, 2);
        /*
         * A search for the record is slow, so first: is there a directory or a locator before it?
         */
        int64_t directory_at = offset - (int64_t)little_endian(record + ZIP_DIRECTORY_SIZE_AT, 4);
        bool is_zip =
            (source_starts_with(source_part(file, directory_at, 4), "PK\1\2") ||
             source_starts_with(source_part(file, offset - ZIP_LOCATOR_SIZE, 4), "PK\6\7")) &&
            zip_find(source_part(file, 0, offset + (int64_t)size), &zip);
        return is_zip && zip.end > offset ? source_part(file, zip.base, zip.end - zip.base)
                                          : (struct source){0};
    }
    int64_t size = 0;
    for (size_t i = 0; size == 0 && i < COUNT_OF(signatures); i++) {
        size = size_at(file, offset, &signatures[i]);
    }
    return source_part(file, offset, size);
}

static int64_t find_in_program(struct source file, const struct buffer *stub)
{
    const char *end = stub->bytes + stub->size;
    for (size_t i = 0; i < SELF_EXTRACTING_COUNT; i++) {
        const char *magic = signatures[i].magic;
        for (const char *at = stub->bytes;
             (at = memmem(at, (size_t)(end - at), magic, strlen(magic))); at++) {
            if (size_at(file, at - stub->bytes, &signatures[i]) > 0) {
                return at - stub->bytes;
            }
        }
    }
    return -1;
}

static bool starts_archive(struct source rest)
{
    const struct known_format *format = catalog_find_container(rest, "");
    return format && format->container != CONTAINER_ZIP && !format->confirming_extensions;
}

/* makeself and its kin: the archive begins on a line of its own, where the text gives out. */
static int64_t find_in_script(struct source file, const struct buffer *stub)
{
    int64_t text_size = (int64_t)strlen(stub->bytes);
    if (text_size == (int64_t)stub->size) {
        return -1;
    }
    for (int64_t at = MAX(1, text_size - NUL_COMES_WITHIN); at < text_size; at++) {
        if (stub->bytes[at - 1] == '\n' && starts_archive(source_part(file, at, INT64_MAX))) {
            return at;
        }
    }
    return -1;
}

int64_t payload_find(struct source file)
{
    char head[5] = "";
    source_read(file, 0, head, 4);
    bool is_script = memcmp(head, "#!", 2) == 0;
    if (!is_script && memcmp(head, "MZ", 2) != 0 && strcmp(head, "\177ELF") != 0) {
        return -1;
    }
    AUTO_BUFFER stub = {0};
    source_append(file, 0, LONGEST_STUB, &stub);
    return is_script ? find_in_script(file, &stub) : find_in_program(file, &stub);
}
