#include "verifiers/formats/shapes.h"

#include "base/text/text.h"
#include "verifiers/content/text_reader.h"
#include "verifiers/formats/payload.h"
#include "verifiers/formats/tar/header.h"

#include <ctype.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

bool probe_has(const struct probe *file, int64_t offset, const char *wanted, size_t size)
{
    char bytes[32];
    if (offset >= 0 && (uint64_t)offset + size <= file->head_size) {
        return memcmp(file->head + offset, wanted, size) == 0;
    }
    return offset >= 0 && size <= sizeof(bytes) &&
           source_read_exact(file->bytes, offset, bytes, size) && memcmp(bytes, wanted, size) == 0;
}

/* Zero where the file is too short. */
static uint64_t number_at(const struct probe *file, int64_t offset, size_t size)
{
    uint8_t bytes[8] = {0};
    source_read(file->bytes, offset, bytes, size);
    return little_endian(bytes, size);
}

bool is_tar(const struct probe *file)
{
    return file->head_size >= TAR_BLOCK_SIZE &&
           tar_header_is_valid((const struct tar_header *)file->head);
}

/* An end marker can come first, and some tools read on past it. */
bool is_tar_after_zeros(const struct probe *file)
{
    int64_t at = source_skip_zeros(file->bytes, 0) / TAR_BLOCK_SIZE * TAR_BLOCK_SIZE;
    return tar_has_header_at(file->bytes, at);
}

/* None of its reserved flags is set. */
bool is_gzip(const struct probe *file)
{
    return file->head[3] < 0x20;
}

bool is_bzip2(const struct probe *file)
{
    const uint8_t *head = file->head;
    return head[3] >= '1' && head[3] <= '9' &&
           (memcmp(head + 4, "1AY&SY", 6) == 0 || memcmp(head + 4, "\x17rE8P\x90", 6) == 0);
}

bool is_compress(const struct probe *file)
{
    return (file->head[2] & 0x7f) >= 9 && (file->head[2] & 0x7f) <= 16;
}

/* LZMA has no signature, only a header that is plausible or not. */
bool is_lzma(const struct probe *file)
{
    const uint8_t *head = file->head;
    uint64_t window = little_endian(head + 1, 4);
    uint64_t size = little_endian(head + 5, 8);
    bool is_round = window >= 4096 && (window >> __builtin_ctzll(window)) <= 3;
    bool is_usual = head[0] == 0x5d && size > 0 && size < UINT64_C(1) << 38;
    return head[0] < 9 * 5 * 5 && is_round && head[13] == 0 && (is_usual || size == UINT64_MAX);
}

bool is_text_cpio(const struct probe *file)
{
    const uint8_t *head = file->head;
    size_t length = head[5] == '7' ? 76 : 110;
    return strchr("127", head[5]) && strspn((const char *)head, "0123456789abcdefABCDEF") >= length;
}

/* The flag is in the main header, which RAR 5 writes in numbers of any length. */
bool is_rar_volume(const struct probe *file)
{
    const uint8_t *head = file->head;
    enum {
        HAS_EXTRA_AREA = 1
    };
    if (head[6] == 0) {
        return head[9] == 0x73 && (head[10] & 1);
    }
    size_t at = 15;
    while ((head[14] & HAS_EXTRA_AREA) && at < 24 && (head[at++] & 0x80)) {
    }
    return head[13] == 1 && (head[at] & 1);
}

bool is_cab_volume(const struct probe *file)
{
    return file->head[30] & 3;
}

bool is_encrypted_zip_directory(const struct probe *file)
{
    return (little_endian(file->head + 6, 2) & 0x2041) == 0x2041;
}

bool is_lha(const struct probe *file)
{
    return file->head[6] == '-' && file->head[20] <= 3;
}

bool is_arj(const struct probe *file)
{
    const uint8_t *head = file->head;
    uint64_t size = little_endian(head + 2, 2);
    return size >= 30 && size <= 2600 && head[4] >= 30 && head[4] <= size && head[10] == 2;
}

/* zstd and lz4 share a kind of frame that holds no data. What follows those decides. */
static int64_t after_skippable_frames(const struct probe *file)
{
    uint8_t frame[8];
    int64_t at = 0;
    while (source_read_exact(file->bytes, at, frame, sizeof(frame)) &&
           little_endian(frame, 4) >> 4 == 0x184d2a5) {
        at += (int64_t)(sizeof(frame) + little_endian(frame + 4, 4));
    }
    return at;
}

bool has_skippable_frames(const struct probe *file)
{
    return after_skippable_frames(file) > 0;
}

bool is_zstd_after_skippable_frames(const struct probe *file)
{
    return probe_has(file, after_skippable_frames(file), ZSTD_MAGIC, 4);
}

bool is_lz4_after_skippable_frames(const struct probe *file)
{
    return probe_has(file, after_skippable_frames(file), LZ4_MAGIC, 4);
}

/* Returns how much of `out` the head fills as a zlib stream, or 0 if it is none. */
static size_t inflate_head(const struct probe *file, void *out, size_t room)
{
    z_stream stream = {.next_in = file->head,
                       .avail_in = (uInt)file->head_size,
                       .next_out = out,
                       .avail_out = (uInt)room};
    bool has_header = file->head_size > 2 && (file->head[0] & 0x8f) == Z_DEFLATED &&
                      big_endian(file->head, 2) % 31 == 0;
    if (!has_header || inflateInit(&stream) != Z_OK) {
        return 0;
    }
    int status = inflate(&stream, Z_SYNC_FLUSH);
    inflateEnd(&stream);
    return status == Z_OK || status == Z_STREAM_END ? stream.total_out : 0;
}

/* Two of the rarer headers are also pickle opcodes, and a pickle must be read as one. */
bool is_zlib(const struct probe *file)
{
    char start[4096];
    return file->head[0] != '(' && file->head[0] != 'X' &&
           inflate_head(file, start, sizeof(start)) > 0 && is_not_prose(file);
}

/* It has no header at all, so only its name tells. A few bytes can look like prose by chance. */
bool is_brotli(const struct probe *file)
{
    return text_is_one_of(file->extension, "br brotli") &&
           (file->bytes.size < PROBE_HEAD_SIZE || is_not_prose(file));
}

/* Under zlib: its kind, a space, its size and a NUL. */
bool is_git_object(const struct probe *file)
{
    char start[32] = "";
    size_t size = inflate_head(file, start, sizeof(start) - 1);
    char *space = strchr(start, ' ');
    if (!space || strlen(start) >= size || !isdigit((unsigned char)space[1])) {
        return false;
    }
    *space = '\0';
    return text_is_one_of(start, "blob tree commit tag");
}

/* The first packet holds the session key: under a passphrase, an RSA key or a Curve25519 key. */
bool is_openpgp_message(const struct probe *file)
{
    const uint8_t *head = file->head;
    bool has_passphrase = (head[0] == 0x8c || head[0] == 0xc3) && head[2] == 4 && head[3] <= 13 &&
                          head[4] == 3 && head[5] <= 11;
    bool has_rsa_key = head[0] == 0x85 && head[1] <= 2 && head[3] == 3 && head[12] == 1;
    return has_passphrase || has_rsa_key || (probe_has(file, 0, "\x84\x5e\3", 3) && head[11] == 18);
}

bool is_squashfs(const struct probe *file)
{
    return memchr(file->head + 28, 0, 2) != NULL;
}

/* Its signature has two bytes, so the numbers around that must make sense too. */
bool is_ext_file_system(const struct probe *file)
{
    enum {
        INODES_AT = 1024,
        FIRST_BLOCK_AT = 1044,
        BLOCK_SHIFT_AT = 1048,
        REVISION_AT = 1100
    };
    return number_at(file, INODES_AT, 4) > 0 && number_at(file, FIRST_BLOCK_AT, 4) <= 1 &&
           number_at(file, BLOCK_SHIFT_AT, 4) <= 6 && number_at(file, REVISION_AT, 4) <= 1;
}

bool is_boot_sector(const struct probe *file)
{
    return probe_has(file, 510, "\x55\xaa", 2);
}

/* A kernel or a boot loader is a boot sector too, but has no partition that lies in the file. */
bool is_partition_table(const struct probe *file)
{
    enum {
        TABLE_AT = 446,
        ENTRY_SIZE = 16,
        SECTOR_SIZE = 512
    };
    bool has_partition = false;
    for (size_t i = 0; i < 4; i++) {
        const uint8_t *entry = file->head + TABLE_AT + i * ENTRY_SIZE;
        int64_t start = (int64_t)little_endian(entry + 8, 4) * SECTOR_SIZE;
        if (entry[0] & 0x7f) {
            return false;
        }
        has_partition |= entry[4] != 0 && start > 0 && start < file->bytes.size;
    }
    return has_partition;
}

/* For signatures that are letters: real headers have small numbers close behind them. */
bool is_not_prose(const struct probe *file)
{
    return memchr(file->head, 0, MIN(file->head_size, 32)) ||
           text_encoding_guess(file->head, file->head_size) == ENCODING_BINARY;
}

bool is_windows_or_dos_program(const struct probe *file)
{
    enum {
        LAST_PAGE_SIZE_AT = 2,
        NEW_HEADER_AT = 0x3c,
        DOS_PAGE_SIZE = 512
    };
    return probe_has(file, (int64_t)number_at(file, NEW_HEADER_AT, 4), "PE\0\0", 4) ||
           (is_not_prose(file) && number_at(file, LAST_PAGE_SIZE_AT, 2) <= DOS_PAGE_SIZE);
}

bool is_elf_without_payload(const struct probe *file)
{
    return probe_has(file, 0, "\177ELF", 4) && payload_find(file->bytes) < 0;
}

/* NSIS and Inno Setup name themselves within the program that unpacks them. */
bool is_installer_program(const struct probe *file)
{
    struct source stub = source_part(file->bytes, 0, 2 * MIB);
    return is_windows_or_dos_program(file) &&
           (source_find(stub, 0, "\xef\xbe\xad\xdeNullsoftInst") < stub.size ||
            source_find(stub, 0, "Inno Setup Setup Data (") < stub.size);
}

/* Where a universal binary counts its processors, a Java class has its version, from 45 up. */
bool is_universal_binary(const struct probe *file)
{
    return file->head_size >= 8 && big_endian(file->head + 4, 4) < 45;
}

/* A version number, then a marshalled code object after a header that has grown over time. */
bool is_python_bytecode(const struct probe *file)
{
    uint64_t version = little_endian(file->head, 2);
    bool is_python_3 = version >= 3000 && version < 4000;
    bool is_python_2 = version >= 62000 && version < 62300;
    for (int64_t at = 8; (is_python_2 || is_python_3) && at <= 16; at += 4) {
        if ((number_at(file, at, 1) & 0x7f) == 'c' && probe_has(file, at + 2, "\0\0\0", 3)) {
            return true;
        }
    }
    return false;
}

/* An installer or its patch is an OLE file whose root entry has one of two class ids. */
bool is_installer(const struct probe *file)
{
    enum {
        SECTOR_SHIFT_AT = 30,
        FIRST_ENTRY_SECTOR_AT = 48,
        CLASS_ID_AT = 80
    };
    uint64_t shift = MIN(number_at(file, SECTOR_SHIFT_AT, 2), 16);
    int64_t at = (int64_t)((number_at(file, FIRST_ENTRY_SECTOR_AT, 4) + 1) << shift) + CLASS_ID_AT;
    return probe_has(file, at, "\x84\x10\x0c\0\0\0\0\0\xc0", 9) ||
           probe_has(file, at, "\x86\x10\x0c\0\0\0\0\0\xc0", 9);
}

bool is_bitmap(const struct probe *file)
{
    uint64_t header_size = number_at(file, 14, 4);
    return header_size >= 12 && header_size <= 124;
}

/* The first of the pictures lies right behind their list. */
bool is_icon(const struct probe *file)
{
    return number_at(file, 18, 4) == 6 + 16 * number_at(file, 4, 2);
}

/* A count of tables, and the name of the first. */
bool is_truetype(const struct probe *file)
{
    uint64_t tables = file->head_size >= 16 ? big_endian(file->head + 4, 2) : 0;
    return tables > 0 && tables < 64 && file->head[12] >= 'A' && file->head[13] >= ' ';
}

/* A JSON header, behind its size. */
bool is_safetensors(const struct probe *file)
{
    return little_endian(file->head, 8) <= (uint64_t)file->bytes.size - 8;
}

/* Readers allow a kilobyte before the header, or need none. Text that only mentions one has no
 * streams. */
bool is_pdf_behind_other_bytes(const struct probe *file)
{
    bool has_header =
        memmem(file->head, MIN(file->head_size, 1024 + strlen("%PDF-")), "%PDF-", strlen("%PDF-"));
    return (has_header || text_equal(file->extension, "pdf")) &&
           source_find(file->bytes, 0, "/Filter") < file->bytes.size;
}

/* A padded FlatBuffer behind its size, whose root is a message that holds a schema. */
bool is_arrow_stream(const struct probe *file)
{
    uint64_t size = number_at(file, 4, 4);
    uint64_t root = number_at(file, 8, 4);
    uint64_t layout_distance = number_at(file, 8 + (int64_t)root, 4);
    return size % 8 == 0 && size < (uint64_t)file->bytes.size && root >= 4 && root <= 32 &&
           size > 2 * root && layout_distance != 0;
}

bool is_encrypted_parquet(const struct probe *file)
{
    return probe_has(file, file->bytes.size - 4, "PARE", 4) && is_not_prose(file);
}

/* Of protocol 2 or later. Earlier ones are text. */
bool is_pickle(const struct probe *file)
{
    return file->head_size >= 2 && file->head[0] == 0x80 && file->head[1] >= 2 &&
           file->head[1] <= 5;
}

/* NumPy keeps text as UTF-32. The header, which is one line, says so by a type such as '<U12'. */
bool is_array_of_text(const struct probe *file)
{
    const uint8_t *end = memmem(file->head, file->head_size, " \n", 2);
    size_t size = end ? (size_t)(end - file->head) : file->head_size;
    return memmem(file->head, size, "'<U", 3) || memmem(file->head, size, "'>U", 3);
}
