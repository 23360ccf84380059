/* Finding a zip's central directory, and reading the headers of its entries. */
#pragma once

#include "base/data/pool.h"
#include "verifiers/content/source.h"

struct zip_directory {
    int64_t base; /* what the stated offsets count from: the length of an unaccounted prefix */
    int64_t start;
    int64_t size;
    uint64_t entry_count;
    int64_t comment_at;
    int64_t end; /* of the end record and its comment */
    bool is_split;
    const char *problem; /* how its end records disagree, if they do */
};

/* Looks for the last end record that has a central directory before it. */
bool zip_locate(struct source source, struct zip_directory *out);

enum zip_flag {
    ZIP_ENCRYPTED = 1,
    ZIP_LZMA_END_MARKER = 2,
    ZIP_DESCRIPTOR = 8,
};

/* What the central and the local header both say. */
struct zip_header {
    const char *name;
    bool name_has_nul;
    const char *unicode_name; /* from the Info-ZIP extra field */
    bool unicode_name_applies;
    uint16_t flags;
    uint16_t method;
    uint32_t crc;
    int64_t packed_size;
    int64_t size;
    uint32_t mode; /* 0 if it states none */
    bool repeats_a_field;
    int64_t local_offset; /* central only; from the start of the source */
    int64_t comment_size; /* central only; the comment ends the header */
    int64_t length;       /* of the header itself */
};

bool zip_read_central(struct pool *pool, struct source source,
                      const struct zip_directory *directory, int64_t offset,
                      struct zip_header *out);
bool zip_read_local(struct pool *pool, struct source source, int64_t offset,
                    struct zip_header *out);

/* Where a zip lies in a file of some other kind. Confirmed by reading every one of its headers. */
struct zip_span {
    int64_t base;
    int64_t start;
    int64_t end;
};

bool zip_find(struct source source, struct zip_span *out);
