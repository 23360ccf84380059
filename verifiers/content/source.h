/* A range of a file or of memory, read at any offset. A part cannot reach outside it. */
#pragma once

#include "base/data/buffer.h"
#include "base/data/digest.h"

struct source {
    int fd;
    int64_t start;
    int64_t size;
    const uint8_t *memory; /* if set, it stands for the file, and `start` is an offset into it */
};

/* Borrows the bytes. */
struct source source_in_memory(const void *bytes, size_t size);

/* Up to `size` bytes at `offset`, clipped to the source. */
struct source source_part(struct source source, int64_t offset, int64_t size);

/*
 * Reads up to `size` bytes, and fewer only at the end of the source. Sources are our own copies,
 * so an I/O error says nothing about the artifact: it ends the worker, which counts as UNKNOWN.
 */
size_t source_read(struct source source, int64_t offset, void *out, size_t size);
/* Whether all `size` bytes were there to read. */
bool source_read_exact(struct source source, int64_t offset, void *out, size_t size);
/* Appends up to `size` bytes. */
void source_append(struct source source, int64_t offset, size_t size, struct buffer *out);

/* `text` is at most 32 bytes long. */
bool source_starts_with(struct source source, const char *text);
/* The offset of the next `text` from `offset` on, or the size of the source. */
int64_t source_find(struct source source, int64_t offset, const char *text);
/* The offset of the first byte that is not zero, or the size of the source. */
int64_t source_skip_zeros(struct source source, int64_t offset);

/* All of a source, in memory at once. */
struct mapping {
    const uint8_t *bytes;
    struct buffer copy;
    void *pages;
    size_t pages_size;
};

#define AUTO_MAPPING CLEANUP(mapping_free) struct mapping

/* False with errno set. The source must not be empty. */
bool source_map(struct source source, struct mapping *out);
void mapping_free(struct mapping *mapping);

struct digest source_digest(struct source source);

/* Unsigned integers of `size` bytes, at most eight. */
uint64_t little_endian(const uint8_t *bytes, size_t size);
uint64_t big_endian(const uint8_t *bytes, size_t size);
