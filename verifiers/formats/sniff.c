#include "verifiers/formats/sniff.h"

#include "verifiers/formats/tar/header.h"

#include <string.h>

enum {
    HEAD_SIZE = 512,
    ISO_DESCRIPTOR_AT = 32768
};

#define MAGIC(literal) literal, sizeof(literal) - 1
#define ZSTD_MAGIC "\x28\xb5\x2f\xfd"
#define LZ4_MAGIC "\x04\x22\x4d\x18"

static bool has_no_reserved_gzip_flags(const uint8_t *head)
{
    return head[3] < 0x20;
}

static bool is_bzip2(const uint8_t *head)
{
    return head[3] >= '1' && head[3] <= '9' &&
           (memcmp(head + 4, "1AY&SY", 6) == 0 || memcmp(head + 4, "\x17rE8P\x90", 6) == 0);
}

static bool is_compress(const uint8_t *head)
{
    return (head[2] & 0x7f) >= 9 && (head[2] & 0x7f) <= 16;
}

/* LZMA has no signature, only a header that is plausible or not. */
static bool is_lzma(const uint8_t *head)
{
    uint64_t window = little_endian(head + 1, 4);
    uint64_t size = little_endian(head + 5, 8);
    bool is_round = window >= 4096 && (window >> __builtin_ctzll(window)) <= 3;
    bool is_usual = head[0] == 0x5d && size > 0 && size < UINT64_C(1) << 38;
    return head[0] < 9 * 5 * 5 && is_round && head[13] == 0 && (is_usual || size == UINT64_MAX);
}

static bool is_text_cpio(const uint8_t *head)
{
    size_t length = head[5] == '7' ? 76 : 110;
    return strchr("127", head[5]) && strspn((const char *)head, "0123456789abcdefABCDEF") >= length;
}

/* The flag is in the main header, which RAR 5 writes in numbers of any length. */
static bool is_rar_volume(const uint8_t *head)
{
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

static bool is_cab_volume(const uint8_t *head)
{
    return head[30] & 3;
}

static bool has_encrypted_directory(const uint8_t *head)
{
    return (little_endian(head + 6, 2) & 0x2041) == 0x2041;
}

static bool is_lha(const uint8_t *head)
{
    return head[6] == '-' && head[20] <= 3;
}

static bool is_arj(const uint8_t *head)
{
    uint64_t size = little_endian(head + 2, 2);
    return size >= 30 && size <= 2600 && head[4] >= 30 && head[4] <= size && head[10] == 2;
}

static bool is_squashfs(const uint8_t *head)
{
    return memchr(head + 28, 0, 2) != NULL;
}

// clang-format off
static const struct signature {
    size_t offset;
    const char *magic;
    size_t size;
    struct sniffed result;
    bool (*confirm)(const uint8_t *head);
} signatures[] = {
    {0, MAGIC("PK\3\4"), {CONTAINER_UNSUPPORTED, "a zip with an encrypted directory", true},
        has_encrypted_directory},
    {0, MAGIC("Rar!\x1a\x07"), {CONTAINER_UNSUPPORTED, "one volume of a RAR set"}, is_rar_volume},
    {0, MAGIC("MSCF\0\0\0\0"), {CONTAINER_UNSUPPORTED, "one cabinet of a set"}, is_cab_volume},

    {0, MAGIC("PK\3\4"), {CONTAINER_ZIP}},
    {0, MAGIC("PK\5\6"), {CONTAINER_ZIP}},
    {0, MAGIC("PK\6\6"), {CONTAINER_ZIP}},
    {0, MAGIC("PK\7\bPK\3\4"), {CONTAINER_ZIP}},
    {0, MAGIC("!<arch>\n"), {CONTAINER_AR}},
    {0, MAGIC("\xed\xab\xee\xdb"), {CONTAINER_RPM}},
    {0, MAGIC("7z\xbc\xaf\x27\x1c"), {CONTAINER_7Z}},
    {0, MAGIC("Rar!\x1a\x07"), {CONTAINER_RAR}},
    {0, MAGIC("MSCF\0\0\0\0"), {CONTAINER_CAB}},
    {0, MAGIC("xar!\0"), {CONTAINER_XAR}},
    {0, MAGIC("07070"), {CONTAINER_CPIO, .confirming_extensions = "cpio"}, is_text_cpio},
    {0, MAGIC("\xc7\x71"), {CONTAINER_CPIO, .confirming_extensions = "cpio"}},
    {0, MAGIC("\x71\xc7"), {CONTAINER_CPIO, .confirming_extensions = "cpio"}},
    {2, MAGIC("-lh"), {CONTAINER_LHA, .confirming_extensions = "lha lzh"}, is_lha},
    {0, MAGIC("\x1f\x8b\x08"), {CONTAINER_GZIP}, has_no_reserved_gzip_flags},
    {0, MAGIC("BZh"), {CONTAINER_BZIP2}, is_bzip2},
    {0, MAGIC("\xfd" "7zXZ\0"), {CONTAINER_XZ}},
    {0, MAGIC(ZSTD_MAGIC), {CONTAINER_ZSTD}},
    {0, MAGIC(LZ4_MAGIC), {CONTAINER_LZ4}},
    {0, MAGIC("\x02\x21\x4c\x18"), {CONTAINER_LZ4}},
    {0, MAGIC("LZIP\1"), {CONTAINER_LZIP}},
    {0, MAGIC("\x1f\x9d"), {CONTAINER_COMPRESS, .confirming_extensions = "z taz"}, is_compress},

    {0, MAGIC("07070X"), {CONTAINER_UNSUPPORTED, "the payload of an RPM with very large files"}},
    {0, MAGIC("\x60\xea"), {CONTAINER_UNSUPPORTED, "an ARJ archive"}, is_arj},
    {7, MAGIC("**ACE**"), {CONTAINER_UNSUPPORTED, "an ACE archive"}},
    {0, MAGIC("\x89LZO\0\r\n"), {CONTAINER_UNSUPPORTED, "an lzop file"}},
    {0, MAGIC("LRZI\0"), {CONTAINER_UNSUPPORTED, "an lrzip file"}},
    {0, MAGIC("GRZipII\0"), {CONTAINER_UNSUPPORTED, "a GRZip file"}},
    {0, MAGIC("7kSt\xa0\x31\x83\xd3"), {CONTAINER_UNSUPPORTED, "a ZPAQ archive"}},
    {0, MAGIC("\xff\6\0\0sNaPpY"), {CONTAINER_UNSUPPORTED, "a Snappy stream"}},
    {0, MAGIC("StuffIt (c)1997-"), {CONTAINER_UNSUPPORTED, "a StuffIt archive"}},
    {0, MAGIC("MSWIM\0\0\0"), {CONTAINER_UNSUPPORTED, "a Windows image"}},
    {0, MAGIC("hsqs"), {CONTAINER_UNSUPPORTED, "a SquashFS image"}, is_squashfs},
    {0, MAGIC("\x45\x3d\xcd\x28"), {CONTAINER_UNSUPPORTED, "a cramfs image"}},
    {0, MAGIC("QFI\xfb"), {CONTAINER_UNSUPPORTED, "a QCOW disk image"}},
    {0, MAGIC("conectix\0"), {CONTAINER_UNSUPPORTED, "a VHD disk image"}},
    {0, MAGIC("vhdxfile"), {CONTAINER_UNSUPPORTED, "a VHDX disk image"}},
    {0, MAGIC("KDMV"), {CONTAINER_UNSUPPORTED, "a VMDK disk image"}},
    {0, MAGIC("LUKS\xba\xbe"), {CONTAINER_UNSUPPORTED, "a LUKS volume", true}},
    {0, MAGIC("Salted__"), {CONTAINER_UNSUPPORTED, "an `openssl enc` file", true}},
    {0, MAGIC("age-encryption.org/v1\n-> "), {CONTAINER_UNSUPPORTED, "an age file", true}},

    {257, MAGIC("ustar"), {CONTAINER_TAR, .confirming_extensions = "tar"}},
    {0, MAGIC(""), {CONTAINER_LZMA, .confirming_extensions = "lzma tlz"}, is_lzma},
};
// clang-format on

/* zstd and lz4 share a kind of frame that holds no data. What follows those decides. */
static struct sniffed sniff_past_skippable_frames(struct source bytes)
{
    uint8_t frame[8];
    int64_t at = 0;
    while (source_read_exact(bytes, at, frame, sizeof(frame)) &&
           little_endian(frame, 4) >> 4 == 0x184d2a5) {
        at += (int64_t)(sizeof(frame) + little_endian(frame + 4, 4));
    }
    struct source next = source_part(bytes, at, 4);
    if (source_starts_with(next, LZ4_MAGIC)) {
        return (struct sniffed){CONTAINER_LZ4};
    }
    return (struct sniffed){CONTAINER_ZSTD,
                            .confirming_extensions =
                                source_starts_with(next, ZSTD_MAGIC) ? NULL : "zst lz4"};
}

/* An end marker can come first, and some tools read on past it. */
static bool is_tar_after_zeros(struct source bytes)
{
    int64_t at = source_skip_zeros(bytes, 0) / TAR_BLOCK_SIZE * TAR_BLOCK_SIZE;
    return tar_has_header_at(bytes, at);
}

static struct sniffed sniff_beyond_the_head(struct source bytes, bool starts_with_zero)
{
    uint8_t trailer[12];
    if (source_starts_with(source_part(bytes, ISO_DESCRIPTOR_AT, 7), "\1CD001\1")) {
        return (struct sniffed){CONTAINER_ISO};
    }
    if (bytes.size > 1024 && source_read_exact(bytes, bytes.size - 512, trailer, sizeof(trailer)) &&
        memcmp(trailer, "koly\0\0\0\4\0\0\2\0", sizeof(trailer)) == 0) {
        return (struct sniffed){CONTAINER_UNSUPPORTED, "an Apple disk image"};
    }
    return (struct sniffed){starts_with_zero && is_tar_after_zeros(bytes) ? CONTAINER_TAR
                                                                          : CONTAINER_NONE};
}

struct sniffed sniff(struct source bytes)
{
    uint8_t head[HEAD_SIZE + 1] = {0};
    size_t size = source_read(bytes, 0, head, HEAD_SIZE);
    /* A tar begins with a name, which can look like anything. Its checksum cannot. */
    if (size == TAR_BLOCK_SIZE && tar_header_is_valid((const struct tar_header *)head)) {
        return (struct sniffed){CONTAINER_TAR};
    }
    if (size >= 8 && little_endian(head, 4) >> 4 == 0x184d2a5) {
        return sniff_past_skippable_frames(bytes);
    }
    for (const struct signature *at = signatures; at < signatures + COUNT_OF(signatures); at++) {
        if (size >= at->offset + at->size && memcmp(head + at->offset, at->magic, at->size) == 0 &&
            (!at->confirm || at->confirm(head))) {
            return at->result;
        }
    }
    return sniff_beyond_the_head(bytes, head[0] == 0);
}
