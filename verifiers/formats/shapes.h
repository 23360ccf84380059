/* Whether a file has the header of a format, where its signature alone does not settle that. */
#pragma once

#include "verifiers/content/source.h"

enum {
    PROBE_HEAD_SIZE = 512
};

#define ZSTD_MAGIC "\x28\xb5\x2f\xfd"
#define LZ4_MAGIC "\x04\x22\x4d\x18"

struct probe {
    struct source bytes;
    const uint8_t *head; /* for a container, padded with zeros to more than PROBE_HEAD_SIZE */
    size_t head_size;
    const char *extension; /* or empty */
};

bool probe_has(const struct probe *file, int64_t offset, const char *wanted, size_t size);

/* Archives and compression. */
bool is_tar(const struct probe *file);
bool is_tar_after_zeros(const struct probe *file);
bool is_encrypted_zip_directory(const struct probe *file);
bool is_rar_volume(const struct probe *file);
bool is_cab_volume(const struct probe *file);
bool is_text_cpio(const struct probe *file);
bool is_lha(const struct probe *file);
bool is_arj(const struct probe *file);
bool is_gzip(const struct probe *file);
bool is_bzip2(const struct probe *file);
bool is_compress(const struct probe *file);
bool is_lzma(const struct probe *file);
bool has_skippable_frames(const struct probe *file);
bool is_zstd_after_skippable_frames(const struct probe *file);
bool is_lz4_after_skippable_frames(const struct probe *file);
bool is_zlib(const struct probe *file);
bool is_brotli(const struct probe *file);
bool is_git_object(const struct probe *file);
bool is_openpgp_message(const struct probe *file);

/* Disks. */
bool is_squashfs(const struct probe *file);
bool is_ext_file_system(const struct probe *file);
bool is_boot_sector(const struct probe *file);
bool is_partition_table(const struct probe *file);

/* Programs, documents and data. */
bool is_not_prose(const struct probe *file);
bool is_elf_without_payload(const struct probe *file);
bool is_installer_program(const struct probe *file);
bool is_windows_or_dos_program(const struct probe *file);
bool is_universal_binary(const struct probe *file);
bool is_python_bytecode(const struct probe *file);
bool is_installer(const struct probe *file);
bool is_bitmap(const struct probe *file);
bool is_icon(const struct probe *file);
bool is_truetype(const struct probe *file);
bool is_safetensors(const struct probe *file);
bool is_pdf_behind_other_bytes(const struct probe *file);
bool is_arrow_stream(const struct probe *file);
bool is_encrypted_parquet(const struct probe *file);
bool is_pickle(const struct probe *file);
bool is_array_of_text(const struct probe *file);
