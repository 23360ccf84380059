/* One tar header block, and the pax records that can come before it. */
#pragma once

#include "base/data/list.h"
#include "verifiers/content/source.h"

enum {
    TAR_BLOCK_SIZE = 512
};

struct tar_header {
    char name[100];
    char mode[8];
    char owner[8];
    char group[8];
    char size[12];
    char modified[12];
    char checksum[8];
    char type;
    char target[100];
    char magic[8];
    char owner_name[32];
    char group_name[32];
    char device[16];
    union {
        char prefix[167]; /* 155 bytes, and padding */
        struct {
            char times_and_map[137];
            char is_extended;
            char real_size[12];
        } gnu_sparse;
    };
};

bool tar_header_is_valid(const struct tar_header *header);
bool tar_has_header_at(struct source source, int64_t offset);
/* Octal, or GNU's base 256. -1 if it is neither, or negative. */
int64_t tar_number(const char *field, size_t size);
/* With its ustar prefix. */
const char *tar_header_name(struct pool *pool, const struct tar_header *header);
/* The same, taking the prefix field for one in any dialect, as Python does. */
const char *tar_header_prefixed_name(struct pool *pool, const struct tar_header *header);

struct pax {
    const char *path;
    const char *target;
    const char *size;
    const char *sparse_name;
    const char *sparse_size;
    bool contradicts_itself; /* one of these twice with different values, or with a NUL in it */
};

/* Adds to what `pax` holds already. False if the records are malformed. */
bool pax_parse(struct pool *pool, const char *records, size_t size, struct pax *pax)
    __attribute__((nonnull));
