#include "verifiers/active/office/legacy.h"

#include "verifiers/formats/ole.h"

#include <string.h>

/* [MS-XLS] */
enum {
    EXCEL_HEADER_SIZE = 4,
    EXCEL_END = 0x000a,
    EXCEL_FILE_PASS = 0x002f,
    EXCEL_BOUND_SHEET = 0x0085,
};

/* Zero where the stream is too short. */
static int64_t number_at(struct ole_stream *stream, int64_t offset, size_t size)
{
    uint8_t bytes[sizeof(uint32_t)];
    return ole_read(stream, offset, bytes, size) ? (int64_t)little_endian(bytes, size) : 0;
}

static void read_vba_project(UNUSED struct ole_stream *stream, struct legacy_document *out)
{
    out->has_macros = true;
}

static void read_encrypted_package(UNUSED struct ole_stream *stream, struct legacy_document *out)
{
    out->is_encrypted = true;
}

/* [MS-DOC] 2.5.2 */
static void read_word_document(struct ole_stream *stream, struct legacy_document *out)
{
    enum {
        FLAGS_AT = 10,
        ENCRYPTED = 0x0100
    };
    out->is_encrypted |= (number_at(stream, FLAGS_AT, 2) & ENCRYPTED) != 0;
}

/* A sheet's kind is stated twice: where the workbook lists it, and in its own first record. */
static bool is_macro_sheet(struct ole_stream *stream, int64_t listed_at)
{
    enum {
        LISTED_KIND_AT = 5,
        LISTED_MACROS = 0x01,
        LISTED_MODULE = 0x06,
        OWN_KIND_AT = EXCEL_HEADER_SIZE + 2,
        OWN_MACROS = 0x40,
    };
    int64_t listed = number_at(stream, listed_at + LISTED_KIND_AT, 1);
    return listed == LISTED_MACROS || listed == LISTED_MODULE ||
           number_at(stream, number_at(stream, listed_at, 4) + OWN_KIND_AT, 2) == OWN_MACROS;
}

/* The records up to the first end mark describe the whole workbook. */
static void read_workbook(struct ole_stream *stream, struct legacy_document *out)
{
    uint8_t header[EXCEL_HEADER_SIZE];
    for (int64_t at = 0; ole_read(stream, at, header, sizeof(header));) {
        uint64_t type = little_endian(header, 2);
        if (type == EXCEL_END || type == EXCEL_FILE_PASS) {
            out->is_encrypted |= type == EXCEL_FILE_PASS;
            return;
        }
        at += EXCEL_HEADER_SIZE;
        out->has_macros |= type == EXCEL_BOUND_SHEET && is_macro_sheet(stream, at);
        at += (int64_t)little_endian(header + 2, 2);
    }
}

/* [MS-PPT] 2.3.2 */
static void read_current_user(struct ole_stream *stream, struct legacy_document *out)
{
    enum {
        TOKEN_AT = 12
    };
    out->is_encrypted |= number_at(stream, TOKEN_AT, 4) == 0xf3d1c4df;
}

/*
 * [MS-PPT] 2.4.10. The project is compressed, so this goes by the two records that announce it.
 * They are searched for, since some writers leave bytes between records that no walk gets past.
 */
static void read_presentation(struct ole_stream *stream, struct legacy_document *out)
{
    static const char outer[] = "\xff\3\x14\0\0\0"; /* each one's type and size */
    static const char inner[] = "\0\4\x0c\0\0\0";
    enum {
        INNER_AT = 8,
        HAS_MACROS_AT = 18,
        REACH = HAS_MACROS_AT + 4,
        STEP = 16 * 1024
    };
    uint8_t chunk[STEP + REACH];
    for (int64_t offset = 0; offset < stream->size; offset += STEP) {
        size_t size = (size_t)MIN(stream->size - offset, (int64_t)sizeof(chunk));
        if (!ole_read(stream, offset, chunk, size)) {
            return;
        }
        const uint8_t *end = chunk + size;
        for (const uint8_t *at = chunk;
             (at = memmem(at, (size_t)(end - at), outer, sizeof(outer) - 1)) && end - at >= REACH;
             at++) {
            out->has_macros |= memcmp(at + INNER_AT, inner, sizeof(inner) - 1) == 0 &&
                               little_endian(at + HAS_MACROS_AT, 4) != 0;
        }
    }
}

static const struct {
    const char *name;
    void (*read)(struct ole_stream *stream, struct legacy_document *out);
} readers[] = {
    {"_VBA_PROJECT", read_vba_project},
    {"EncryptedPackage", read_encrypted_package},
    {"WordDocument", read_word_document},
    {"Workbook", read_workbook},
    {"Book", read_workbook},
    {"Current User", read_current_user},
    {"PowerPoint Document", read_presentation},
};

struct legacy_document legacy_document_read(struct source bytes)
{
    AUTO_POOL pool = {0};
    struct ole_file file = ole_open(&pool, bytes);
    struct legacy_document document = {0};
    for (struct ole_stream stream; ole_next_stream(&file, &stream);) {
        for (size_t i = 0; i < COUNT_OF(readers); i++) {
            if (strcasecmp(stream.name, readers[i].name) == 0) {
                readers[i].read(&stream, &document);
            }
        }
    }
    document.is_damaged = file.is_damaged;
    return document;
}
