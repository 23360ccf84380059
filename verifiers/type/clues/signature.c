#include "verifiers/type/clues/signature.h"

#include <string.h>

/* Zero where the file is too short. */
static uint64_t number_at(const struct sample *sample, uint64_t offset, size_t size)
{
    uint8_t bytes[8] = {0};
    source_read(sample->bytes, (int64_t)offset, bytes, size);
    return little_endian(bytes, size);
}

static bool has_at(const struct sample *sample, uint64_t offset, const char *wanted, size_t size)
{
    char bytes[16];
    return source_read_exact(sample->bytes, (int64_t)offset, bytes, size) &&
           memcmp(bytes, wanted, size) == 0;
}

/* For signatures that are letters: real headers have small numbers close behind them. */
static bool is_not_prose(const struct sample *sample)
{
    return sample->encoding == ENCODING_BINARY ||
           memchr(sample->head, 0, MIN(sample->head_size, 32));
}

static bool is_windows_or_dos_program(const struct sample *sample)
{
    enum {
        LAST_PAGE_SIZE_AT = 2,
        NEW_HEADER_AT = 0x3c,
        DOS_PAGE_SIZE = 512
    };
    return has_at(sample, number_at(sample, NEW_HEADER_AT, 4), "PE\0\0", 4) ||
           (is_not_prose(sample) && number_at(sample, LAST_PAGE_SIZE_AT, 2) <= DOS_PAGE_SIZE);
}

/* Where a universal binary counts its processors, a Java class has its version, from 45 up. */
static bool is_universal_binary(const struct sample *sample)
{
    return sample->head_size >= 8 && big_endian(sample->head + 4, 4) < 45;
}

/* A version number, then a marshalled code object after a header that has grown over time. */
static bool is_python_bytecode(const struct sample *sample)
{
    uint64_t version = little_endian(sample->head, 2);
    bool is_python_3 = version >= 3000 && version < 4000;
    bool is_python_2 = version >= 62000 && version < 62300;
    for (size_t at = 8; (is_python_2 || is_python_3) && at <= 16; at += 4) {
        if ((number_at(sample, at, 1) & 0x7f) == 'c' && has_at(sample, at + 2, "\0\0\0", 3)) {
            return true;
        }
    }
    return false;
}

/* An installer or its patch is an OLE file whose root entry has one of two class ids. */
static bool is_installer(const struct sample *sample)
{
    enum {
        SECTOR_SHIFT_AT = 30,
        FIRST_ENTRY_SECTOR_AT = 48,
        CLASS_ID_AT = 80
    };
    uint64_t shift = MIN(number_at(sample, SECTOR_SHIFT_AT, 2), 16);
    uint64_t at = ((number_at(sample, FIRST_ENTRY_SECTOR_AT, 4) + 1) << shift) + CLASS_ID_AT;
    return has_at(sample, at, "\x84\x10\x0c\0\0\0\0\0\xc0", 9) ||
           has_at(sample, at, "\x86\x10\x0c\0\0\0\0\0\xc0", 9);
}

static bool is_bitmap(const struct sample *sample)
{
    uint64_t header_size = number_at(sample, 14, 4);
    return header_size >= 12 && header_size <= 124;
}

/* The first of the pictures lies right behind their list. */
static bool is_icon(const struct sample *sample)
{
    return number_at(sample, 18, 4) == 6 + 16 * number_at(sample, 4, 2);
}

/* A count of tables, and the name of the first. */
static bool is_truetype(const struct sample *sample)
{
    uint64_t tables = sample->head_size >= 16 ? big_endian(sample->head + 4, 2) : 0;
    return tables > 0 && tables < 64 && sample->head[12] >= 'A' && sample->head[13] >= ' ';
}

/* A JSON header, behind its size. */
static bool is_safetensors(const struct sample *sample)
{
    return little_endian(sample->head, 8) <= (uint64_t)sample->bytes.size - 8;
}

#define AT(offset, bytes) offset, bytes, sizeof(bytes) - 1
#define OLE "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"

/* The first match wins. Programs lead, so that no signature further in can vouch for one. */
static const struct signature {
    size_t offset;
    const char *bytes;
    size_t size;
    const char *media_type;
    bool (*confirm)(const struct sample *sample);
} signatures[] = {
    {AT(0, "\177ELF"), "application/x-executable"},
    {AT(0, "MZ"), "application/vnd.microsoft.portable-executable", is_windows_or_dos_program},
    {AT(0, "\xce\xfa\xed\xfe"), "application/x-mach-binary"},
    {AT(0, "\xcf\xfa\xed\xfe"), "application/x-mach-binary"},
    {AT(0, "\xfe\xed\xfa\xce"), "application/x-mach-binary"},
    {AT(0, "\xfe\xed\xfa\xcf"), "application/x-mach-binary"},
    {AT(0, "\xca\xfe\xba\xbf"), "application/x-mach-binary"},
    {AT(0, "\xca\xfe\xba\xbe"), "application/x-mach-binary", is_universal_binary},
    {AT(0, "\xca\xfe\xba\xbe"), "application/java-vm"},
    {AT(0, "\0asm"), "application/wasm"},
    {AT(2, "\r\n"), "application/x-python-code", is_python_bytecode},
    {AT(0, "\033Lua"), "application/x-lua-bytecode"},
    {AT(0, "\033LJ"), "application/x-lua-bytecode", is_not_prose},
    {AT(0, "FOR1"), "application/x-erlang-binary", is_not_prose},
    {AT(0, "dex\n0"), "application/vnd.android.dex", is_not_prose},
    {AT(0, "L\0\0\0\x01\x14\x02\0"), "application/x-ms-shortcut"},
    {AT(0, "ITSF\3\0\0\0"), "application/vnd.ms-htmlhelp"},
    {AT(0, OLE), "application/x-msi", is_installer},
    {AT(0, OLE), "application/x-ole-storage"},
    {AT(0, "\0\5\x16\7\0"), "application/applefile"},

    {AT(0, "\x89PNG\r\n\x1a\n"), "image/png"},
    {AT(0, "\xff\xd8\xff"), "image/jpeg"},
    {AT(0, "GIF87a"), "image/gif", is_not_prose},
    {AT(0, "GIF89a"), "image/gif", is_not_prose},
    {AT(8, "WEBPVP8"), "image/webp", is_not_prose},
    {AT(0, "BM"), "image/bmp", is_bitmap},
    {AT(0, "II*\0"), "image/tiff"},
    {AT(0, "MM\0*"), "image/tiff"},
    {AT(0, "\0\0\1\0"), "image/vnd.microsoft.icon", is_icon},
    {AT(0, "\0\0\2\0"), "image/vnd.microsoft.icon", is_icon},
    {AT(4, "ftypavi"), "image/avif", is_not_prose},
    {AT(4, "ftyphei"), "image/heic", is_not_prose},
    {AT(4, "ftypmif1"), "image/heic", is_not_prose},
    {AT(0, "%PDF-"), "application/pdf"},

    {AT(0, "\0\1\0\0"), "font/ttf", is_truetype},
    {AT(0, "OTTO\0"), "font/otf"},
    {AT(0, "ttcf\0"), "font/collection"},
    {AT(0, "wOFF"), "font/woff", is_not_prose},
    {AT(0, "wOF2"), "font/woff2", is_not_prose},

    {AT(0, "ID3"), "audio/mpeg", is_not_prose},
    {AT(8, "WAVE"), "audio/wav", is_not_prose},
    {AT(0, "fLaC"), "audio/flac", is_not_prose},
    {AT(0, "OggS\0"), "audio/ogg"},
    {AT(4, "ftyp"), "video/mp4", is_not_prose},
    {AT(0, "\x1a\x45\xdf\xa3"), "video/webm"},
    {AT(8, "AVI LIST"), "video/x-msvideo", is_not_prose},

    {AT(0, "PAR1"), "application/vnd.apache.parquet", is_not_prose},
    {AT(0, "ARROW1\0\0"), "application/vnd.apache.arrow.file"},
    {AT(0, "Obj\1"), "application/avro"},
    {AT(0, "ORC"), "application/x-orc", is_not_prose},
    {AT(0, "SQLite format 3\0"), "application/vnd.sqlite3"},
    {AT(0, "\x89HDF\r\n\x1a\n"), "application/x-hdf5"},
    {AT(0, "\x93NUMPY"), "application/x-npy"},
    {AT(0, "GGUF"), "application/x-gguf", is_not_prose},
    {AT(8, "{"), "application/x-safetensors", is_safetensors},
    {AT(0, "\xde\x12\x04\x95"), "application/x-gettext-translation"},
    {AT(0, "TZif"), "application/x-tzif", is_not_prose},
};

const char *signature_find(const struct sample *sample)
{
    for (size_t i = 0; i < COUNT_OF(signatures); i++) {
        const struct signature *row = &signatures[i];
        if (row->offset + row->size <= sample->head_size &&
            memcmp(sample->head + row->offset, row->bytes, row->size) == 0 &&
            (!row->confirm || row->confirm(sample))) {
            return row->media_type;
        }
    }
    return NULL;
}
