#include "verifiers/formats/catalog.h"

#include "base/data/list.h"
#include "base/text/text.h"

#include <string.h>

#define AT(offset, bytes) offset, bytes, sizeof(bytes) - 1
#define NO_SIGNATURE AT(0, "")
#define OLE "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"

#define OPENED(container) REACH_OPENED, CONTAINER_##container, DECODER_NONE, NULL
#define NOT_READ REACH_NOT_READ, CONTAINER_UNSUPPORTED, DECODER_NONE, NULL
#define ENCRYPTED REACH_ENCRYPTED, CONTAINER_UNSUPPORTED, DECODER_NONE, NULL
#define DECODED(decoder, media_type) REACH_DECODED, CONTAINER_NONE, DECODER_##decoder, media_type
#define PLAIN(media_type) REACH_PLAIN, CONTAINER_NONE, DECODER_NONE, media_type
#define MEDIA(media_type) REACH_MEDIA, CONTAINER_NONE, DECODER_NONE, media_type
#define MEDIA_WITH_TEXT(decoder, media_type) \
    REACH_MEDIA, CONTAINER_NONE, DECODER_##decoder, media_type
#define BYTES_ONLY(media_type) REACH_BYTES_ONLY, CONTAINER_NONE, DECODER_NONE, media_type
#define BY_ENGINE(media_type) REACH_BYTES_ONLY, CONTAINER_NONE, DECODER_ENGINE, media_type

/*
 * A row is: name, signature, how far it is read, and optionally a test of the header and confirming
 * extensions. Containers and other formats are looked up apart, and in each the first match wins.
 */
// clang-format off
static const struct known_format catalog[] = {
    /* A tar begins with a name, which can look like anything. Its checksum cannot. */
    {"a tar", NO_SIGNATURE, OPENED(TAR), is_tar},
    {"a zip with an encrypted directory", AT(0, "PK\3\4"), ENCRYPTED, is_encrypted_zip_directory},
    {"one volume of a RAR set", AT(0, "Rar!\x1a\x07"), NOT_READ, is_rar_volume},
    {"one cabinet of a set", AT(0, "MSCF\0\0\0\0"), NOT_READ, is_cab_volume},

    {"a zip", AT(0, "PK\3\4"), OPENED(ZIP)},
    {"a zip", AT(0, "PK\5\6"), OPENED(ZIP)},
    {"a zip", AT(0, "PK\6\6"), OPENED(ZIP)},
    {"a zip", AT(0, "PK\7\bPK\3\4"), OPENED(ZIP)},
    {"an ar archive", AT(0, "!<arch>\n"), OPENED(AR)},
    {"an RPM package", AT(0, "\xed\xab\xee\xdb"), OPENED(RPM)},
    {"a 7z archive", AT(0, "7z\xbc\xaf\x27\x1c"), OPENED(7Z)},
    {"a RAR archive", AT(0, "Rar!\x1a\x07"), OPENED(RAR)},
    {"a cabinet", AT(0, "MSCF\0\0\0\0"), OPENED(CAB)},
    {"a xar archive", AT(0, "xar!\0"), OPENED(XAR)},
    {"a cpio archive", AT(0, "07070"), OPENED(CPIO), is_text_cpio, "cpio"},
    {"a cpio archive", AT(0, "\xc7\x71"), OPENED(CPIO), NULL, "cpio"},
    {"a cpio archive", AT(0, "\x71\xc7"), OPENED(CPIO), NULL, "cpio"},
    {"an LHA archive", AT(2, "-lh"), OPENED(LHA), is_lha, "lha lzh"},
    {"a SquashFS image", AT(0, "hsqs"), OPENED(SQUASHFS), is_squashfs},
    {"a git pack", AT(0, "PACK\0\0\0\2"), OPENED(GIT_PACK)},
    {"a git bundle", AT(0, "# v2 git bundle\n"), OPENED(GIT_PACK)},
    {"a git bundle", AT(0, "# v3 git bundle\n"), OPENED(GIT_PACK)},
    {"a git object", NO_SIGNATURE, OPENED(GIT_OBJECT), is_git_object},
    {"a gzip stream", AT(0, "\x1f\x8b\x08"), OPENED(GZIP), is_gzip},
    {"a bzip2 stream", AT(0, "BZh"), OPENED(BZIP2), is_bzip2},
    {"an xz stream", AT(0, "\xfd" "7zXZ\0"), OPENED(XZ)},
    {"a zstd stream", AT(0, ZSTD_MAGIC), OPENED(ZSTD)},
    {"an lz4 stream", AT(0, LZ4_MAGIC), OPENED(LZ4)},
    {"an lz4 stream", AT(0, "\x02\x21\x4c\x18"), OPENED(LZ4)},
    {"an lz4 stream", AT(1, "\x2a\x4d\x18"), OPENED(LZ4), is_lz4_after_skippable_frames},
    {"a zstd stream", AT(1, "\x2a\x4d\x18"), OPENED(ZSTD), is_zstd_after_skippable_frames},
    {"a zstd stream", AT(1, "\x2a\x4d\x18"), OPENED(ZSTD), has_skippable_frames, "zst lz4"},
    {"an lzip stream", AT(0, "LZIP\1"), OPENED(LZIP)},
    {"a compress stream", AT(0, "\x1f\x9d"), OPENED(COMPRESS), is_compress, "z taz"},

    {"the payload of an RPM with very large files", AT(0, "07070X"), NOT_READ},
    {"an ARJ archive", AT(0, "\x60\xea"), NOT_READ, is_arj},
    {"an ACE archive", AT(7, "**ACE**"), NOT_READ},
    {"an lzop file", AT(0, "\x89LZO\0\r\n"), NOT_READ},
    {"an lrzip file", AT(0, "LRZI\0"), NOT_READ},
    {"a GRZip file", AT(0, "GRZipII\0"), NOT_READ},
    {"a ZPAQ archive", AT(0, "7kSt\xa0\x31\x83\xd3"), NOT_READ},
    {"a Snappy stream", AT(0, "\xff\6\0\0sNaPpY"), NOT_READ},
    {"a StuffIt archive", AT(0, "StuffIt (c)1997-"), NOT_READ},
    {"a Microsoft compress.exe file", AT(0, "SZDD\x88\xf0\x27\x33"), NOT_READ},
    {"an AppImage that holds no SquashFS", AT(8, "AI\2"), NOT_READ, is_elf_without_payload},
    {"a Windows image", AT(0, "MSWIM\0\0\0"), NOT_READ},
    {"a cramfs image", AT(0, "\x45\x3d\xcd\x28"), NOT_READ},
    {"a UBI image", AT(0, "UBI#\1\0\0\0"), NOT_READ},
    {"an XFS image", AT(0, "XFSB\0\0"), NOT_READ},
    {"an Android sparse image", AT(0, "\x3a\xff\x26\xed\1\0"), NOT_READ},
    {"a QCOW disk image", AT(0, "QFI\xfb"), NOT_READ},
    {"a VHD disk image", AT(0, "conectix\0"), NOT_READ},
    {"a VHDX disk image", AT(0, "vhdxfile"), NOT_READ},
    {"a VMDK disk image", AT(0, "KDMV"), NOT_READ},
    {"a VirtualBox disk image", AT(64, "\x7f\x10\xda\xbe\1\0\1\0"), NOT_READ},
    {"a LUKS volume", AT(0, "LUKS\xba\xbe"), ENCRYPTED},
    {"an `openssl enc` file", AT(0, "Salted__"), ENCRYPTED},
    {"an OpenPGP message", AT(5, "BEGIN PGP MESSAGE-----"), ENCRYPTED},
    {"an OpenPGP message", NO_SIGNATURE, ENCRYPTED, is_openpgp_message},
    {"an age file", AT(0, "age-encryption.org/v1\n-> "), ENCRYPTED},

    {"a tar", AT(257, "ustar"), OPENED(TAR), NULL, "tar"},
    {"an lzma stream", NO_SIGNATURE, OPENED(LZMA), is_lzma, "lzma tlz"},
    /* An ISO image that boots from a stick has a partition table too. */
    {"an ISO 9660 image", AT(32768, "\1CD001\1"), OPENED(ISO)},
    {"an Apple disk image", AT(-512, "koly\0\0\0\4\0\0\2\0"), NOT_READ},
    {"an ext2, ext3 or ext4 image", AT(1080, "\x53\xef"), NOT_READ, is_ext_file_system},
    {"an EROFS image", AT(1024, "\xe2\xe1\xf5\xe0"), NOT_READ},
    {"a Btrfs image", AT(65600, "_BHRfS_M"), NOT_READ, is_not_prose},
    {"a FAT image", AT(54, "FAT1"), NOT_READ, is_boot_sector},
    {"a FAT image", AT(82, "FAT32   "), NOT_READ, is_boot_sector},
    {"a FAT image", AT(3, "EXFAT   "), NOT_READ, is_boot_sector},
    {"an NTFS image", AT(3, "NTFS    "), NOT_READ, is_boot_sector},
    {"a partitioned disk image", AT(510, "\x55\xaa"), NOT_READ, is_partition_table},
    {"a tar", AT(0, "\0"), OPENED(TAR), is_tar_after_zeros},
    {"a zlib stream", NO_SIGNATURE, OPENED(ZLIB), is_zlib, "zlib zz"},
    {"a brotli stream", NO_SIGNATURE, OPENED(BROTLI), is_brotli, ""},

    /* Programs lead, so that no signature further in can vouch for one. */
    {"an ELF program", AT(0, "\177ELF"), PLAIN("application/x-executable")},
    {"an NSIS or Inno Setup installer", AT(0, "MZ"),
        BY_ENGINE("application/vnd.microsoft.portable-executable"), is_installer_program},
    {"a Windows program", AT(0, "MZ"), PLAIN("application/vnd.microsoft.portable-executable"),
        is_windows_or_dos_program},
    {"a Mach-O program", AT(0, "\xce\xfa\xed\xfe"), PLAIN("application/x-mach-binary")},
    {"a Mach-O program", AT(0, "\xcf\xfa\xed\xfe"), PLAIN("application/x-mach-binary")},
    {"a Mach-O program", AT(0, "\xfe\xed\xfa\xce"), PLAIN("application/x-mach-binary")},
    {"a Mach-O program", AT(0, "\xfe\xed\xfa\xcf"), PLAIN("application/x-mach-binary")},
    {"a Mach-O program", AT(0, "\xca\xfe\xba\xbf"), PLAIN("application/x-mach-binary")},
    {"a Mach-O program", AT(0, "\xca\xfe\xba\xbe"), PLAIN("application/x-mach-binary"),
        is_universal_binary},
    {"a Java class", AT(0, "\xca\xfe\xba\xbe"), PLAIN("application/java-vm")},
    {"a WebAssembly module", AT(0, "\0asm"), PLAIN("application/wasm")},
    {"Python bytecode", AT(2, "\r\n"), PLAIN("application/x-python-code"), is_python_bytecode},
    {"Lua bytecode", AT(0, "\033Lua"), PLAIN("application/x-lua-bytecode")},
    {"Lua bytecode", AT(0, "\033LJ"), PLAIN("application/x-lua-bytecode"), is_not_prose},
    {"Erlang bytecode", AT(0, "FOR1"), PLAIN("application/x-erlang-binary"), is_not_prose},
    {"Android bytecode", AT(0, "dex\n0"), PLAIN("application/vnd.android.dex"), is_not_prose},
    {"a Windows shortcut", AT(0, "L\0\0\0\x01\x14\x02\0"), PLAIN("application/x-ms-shortcut")},
    {"a compiled help file", AT(0, "ITSF\3\0\0\0"), BY_ENGINE("application/vnd.ms-htmlhelp")},
    {"a Windows installer", AT(0, OLE), DECODED(OLE, "application/x-msi"), is_installer},
    {"an OLE document", AT(0, OLE), DECODED(OLE, "application/x-ole-storage")},
    {"an AppleDouble file", AT(0, "\0\5\x16\7\0"), PLAIN("application/applefile")},

    {"a PNG picture", AT(0, "\x89PNG\r\n\x1a\n"), MEDIA_WITH_TEXT(PNG, "image/png")},
    {"a JPEG picture", AT(0, "\xff\xd8\xff"), MEDIA("image/jpeg")},
    {"a GIF picture", AT(0, "GIF87a"), MEDIA("image/gif"), is_not_prose},
    {"a GIF picture", AT(0, "GIF89a"), MEDIA("image/gif"), is_not_prose},
    {"a WebP picture", AT(8, "WEBPVP8"), MEDIA("image/webp"), is_not_prose},
    {"a BMP picture", AT(0, "BM"), MEDIA("image/bmp"), is_bitmap},
    {"a TIFF picture", AT(0, "II*\0"), MEDIA("image/tiff")},
    {"a TIFF picture", AT(0, "MM\0*"), MEDIA("image/tiff")},
    {"an icon", AT(0, "\0\0\1\0"), MEDIA("image/vnd.microsoft.icon"), is_icon},
    {"an icon", AT(0, "\0\0\2\0"), MEDIA("image/vnd.microsoft.icon"), is_icon},
    {"an AVIF picture", AT(4, "ftypavi"), MEDIA("image/avif"), is_not_prose},
    {"a HEIC picture", AT(4, "ftyphei"), MEDIA("image/heic"), is_not_prose},
    {"a HEIC picture", AT(4, "ftypmif1"), MEDIA("image/heic"), is_not_prose},
    {"a PDF", AT(0, "%PDF-"), DECODED(PDF, "application/pdf")},
    {"an RTF document", AT(0, "{\\rt"), DECODED(RTF, NULL)},

    {"a TrueType font", AT(0, "\0\1\0\0"), MEDIA("font/ttf"), is_truetype},
    {"an OpenType font", AT(0, "OTTO\0"), MEDIA("font/otf")},
    {"a font collection", AT(0, "ttcf\0"), MEDIA("font/collection")},
    {"a web font", AT(0, "wOFF"), MEDIA_WITH_TEXT(WOFF, "font/woff"), is_not_prose},
    {"a web font", AT(0, "wOF2"), MEDIA_WITH_TEXT(WOFF, "font/woff2"), is_not_prose},

    {"an MP3 recording", AT(0, "ID3"), MEDIA("audio/mpeg"), is_not_prose},
    {"a WAV recording", AT(8, "WAVE"), MEDIA("audio/wav"), is_not_prose},
    {"a FLAC recording", AT(0, "fLaC"), MEDIA("audio/flac"), is_not_prose},
    {"an Ogg recording", AT(0, "OggS\0"), MEDIA("audio/ogg")},
    {"an MP4 video", AT(4, "ftyp"), MEDIA("video/mp4"), is_not_prose},
    {"a WebM video", AT(0, "\x1a\x45\xdf\xa3"), MEDIA("video/webm")},
    {"an AVI video", AT(8, "AVI LIST"), MEDIA("video/x-msvideo"), is_not_prose},

    {"a Parquet table", AT(0, "PAR1"), DECODED(PARQUET, "application/vnd.apache.parquet"),
        is_not_prose},
    {"a Parquet table", AT(0, "PARE"), DECODED(PARQUET, "application/vnd.apache.parquet"),
        is_encrypted_parquet},
    {"an Arrow table", AT(0, "ARROW1\0\0"), DECODED(ARROW, "application/vnd.apache.arrow.file")},
    {"an Arrow stream", AT(0, "\xff\xff\xff\xff"), DECODED(ARROW, NULL), is_arrow_stream},
    {"an Avro file", AT(0, "Obj\1"), BYTES_ONLY("application/avro")},
    {"an ORC table", AT(0, "ORC"), BYTES_ONLY("application/x-orc"), is_not_prose},
    {"an SQLite database", AT(0, "SQLite format 3\0"), PLAIN("application/vnd.sqlite3")},
    {"an HDF5 file", AT(0, "\x89HDF\r\n\x1a\n"), BYTES_ONLY("application/x-hdf5")},
    {"a MATLAB file", AT(0, "MATLAB "), BYTES_ONLY(NULL), is_not_prose},
    {"a DuckDB database", AT(8, "DUCK"), BYTES_ONLY(NULL), is_not_prose},
    {"a PostgreSQL dump", AT(0, "PGDMP\1"), BYTES_ONLY(NULL)},
    {"a NumPy array of text", AT(0, "\x93NUMPY"), DECODED(NUMPY, "application/x-npy"),
        is_array_of_text},
    {"a NumPy array", AT(0, "\x93NUMPY"), PLAIN("application/x-npy")},
    {"a GGUF model", AT(0, "GGUF"), PLAIN("application/x-gguf"), is_not_prose},
    {"a safetensors model", AT(8, "{"), PLAIN("application/x-safetensors"), is_safetensors},
    {"a gettext catalogue", AT(0, "\xde\x12\x04\x95"), PLAIN("application/x-gettext-translation")},
    {"a time zone file", AT(0, "TZif"), PLAIN("application/x-tzif"), is_not_prose},
    {"a PDF", NO_SIGNATURE, DECODED(PDF, NULL), is_pdf_behind_other_bytes},
};
// clang-format on

static const struct known_format *find(const struct probe *file, bool wants_container)
{
    for (const struct known_format *row = catalog; row < catalog + COUNT_OF(catalog); row++) {
        int64_t offset = row->offset < 0 ? file->bytes.size + row->offset : row->offset;
        if ((row->container != CONTAINER_NONE) == wants_container &&
            probe_has(file, offset, row->signature, row->signature_size) &&
            (!row->confirm || row->confirm(file))) {
            return row;
        }
    }
    return NULL;
}

const struct known_format *catalog_find_container(struct source bytes, const char *extension)
{
    uint8_t head[PROBE_HEAD_SIZE + 1] = {0};
    return find(
        &(struct probe){bytes, head, source_read(bytes, 0, head, PROBE_HEAD_SIZE), extension},
        true);
}

enum container catalog_container(struct source bytes)
{
    const struct known_format *format = catalog_find_container(bytes, "");
    return format ? format->container : CONTAINER_NONE;
}

const struct known_format *catalog_find_content(const struct probe *file)
{
    return find(file, false);
}

static const char *how_it_is_known(struct pool *pool, const struct known_format *row)
{
    if (row->signature_size == 0) {
        return row->confirm == is_brotli ? "its name" : "its header";
    }
    AUTO_BUFFER text = {0};
    for (size_t i = 0; i < row->signature_size; i++) {
        uint8_t byte = (uint8_t)row->signature[i];
        bool is_shown = byte > ' ' && byte < 0x7f && !strchr("`|\\", byte);
        buffer_format(&text, is_shown ? "%c" : "\\x%02x", byte);
    }
    const char *place = row->offset ? pool_format(pool, " at %lld", (long long)row->offset) : "";
    return pool_format(pool, "`%s`%s", text.bytes, place);
}

static void print_table(FILE *stream, enum reach reach)
{
    AUTO_POOL pool = {0};
    struct pairs known_by = {0};
    for (const struct known_format *row = catalog; row < catalog + COUNT_OF(catalog); row++) {
        const char *before = pairs_get(&known_by, row->name);
        const char *how = how_it_is_known(&pool, row);
        if (row->reach == reach && !(before && strstr(before, how))) {
            pairs_set(&pool, &known_by, row->name,
                      before ? pool_format(&pool, "%s, %s", before, how) : how);
        }
    }
    fputs("| Format | Known by |\n|---|---|\n", stream);
    LIST_EACH(format, &known_by) {
        fprintf(stream, "| %s | %s |\n", format->key, format->value);
    }
}

void catalog_print(FILE *stream)
{
    static const char *const headings[] = {
        [REACH_OPENED] = "Opened",          [REACH_DECODED] = "Decoded into parts",
        [REACH_PLAIN] = "Read as they are", [REACH_MEDIA] = "Pixels, glyphs and sound",
        [REACH_BYTES_ONLY] = "Bytes only",  [REACH_NOT_READ] = "Not read",
        [REACH_ENCRYPTED] = "Encrypted",
    };
    for (enum reach reach = 0; reach < COUNT_OF(headings); reach++) {
        fprintf(stream, "\n## %s\n\n", headings[reach]);
        print_table(stream, reach);
    }
}
