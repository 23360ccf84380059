#include "verifiers/content/source.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sysexits.h>
#include <unistd.h>

struct source source_in_memory(const void *bytes, size_t size)
{
    return (struct source){.fd = -1, .size = (int64_t)size, .memory = bytes};
}

struct source source_part(struct source source, int64_t offset, int64_t size)
{
    offset = offset < 0 ? source.size : MIN(offset, source.size);
    size = MAX(0, MIN(size, source.size - offset));
    return (struct source){source.fd, source.start + offset, size, source.memory};
}

size_t source_read(struct source source, int64_t offset, void *out, size_t size)
{
    struct source part = source_part(source, offset, (int64_t)MIN(size, INT64_MAX));
    if (part.memory && part.size > 0) {
        memcpy(out, part.memory + part.start, (size_t)part.size);
        return (size_t)part.size;
    }
    for (int64_t done = 0; done < part.size;) {
        ssize_t got = TEMP_FAILURE_RETRY(
            pread(part.fd, (char *)out + done, (size_t)(part.size - done), part.start + done));
        if (got <= 0) {
            fprintf(stderr, "cannot read the copy: %s\n", got < 0 ? strerror(errno) : "it shrank");
            _exit(EX_IOERR);
        }
        done += got;
    }
    return (size_t)part.size;
}

bool source_read_exact(struct source source, int64_t offset, void *out, size_t size)
{
    return source_read(source, offset, out, size) == size;
}

void source_append(struct source source, int64_t offset, size_t size, struct buffer *out)
{
    size = (size_t)source_part(source, offset, (int64_t)MIN(size, INT64_MAX)).size;
    source_read(source, offset, buffer_extend(out, size), size);
}

bool source_starts_with(struct source source, const char *text)
{
    char head[32];
    size_t size = strlen(text);
    return size <= sizeof(head) && source_read_exact(source, 0, head, size) &&
           memcmp(head, text, size) == 0;
}

int64_t source_find(struct source source, int64_t offset, const char *text)
{
    char chunk[8 * 1024];
    size_t length = strlen(text);
    for (size_t got = 0; (got = source_read(source, offset, chunk, sizeof(chunk))) >= length;) {
        const char *found = memmem(chunk, got, text, length);
        if (found) {
            return offset + (found - chunk);
        }
        offset += (int64_t)(got - length + 1);
    }
    return source.size;
}

int64_t source_skip_zeros(struct source source, int64_t offset)
{
    uint8_t chunk[16 * 1024];
    for (size_t got = 0; (got = source_read(source, offset, chunk, sizeof(chunk))) > 0;) {
        for (size_t i = 0; i < got; i++) {
            if (chunk[i] != 0) {
                return offset + (int64_t)i;
            }
        }
        offset += (int64_t)got;
    }
    return source.size;
}

bool source_map(struct source source, struct mapping *out)
{
    /* Unmapping interrupts every thread, which costs a small file more than a copy does. */
    if (source.memory || source.size <= MIB) {
        source_append(source, 0, (size_t)source.size, &out->copy);
        out->bytes = (const uint8_t *)out->copy.bytes;
        return true;
    }
    int64_t lead = source.start % sysconf(_SC_PAGESIZE);
    size_t size = (size_t)(lead + source.size);
    void *pages = mmap(NULL, size, PROT_READ, MAP_PRIVATE, source.fd, source.start - lead);
    if (pages == MAP_FAILED) {
        return false;
    }
    *out = (struct mapping){(const uint8_t *)pages + lead, .pages = pages, .pages_size = size};
    return true;
}

void mapping_free(struct mapping *mapping)
{
    buffer_free(&mapping->copy);
    if (mapping->pages) {
        munmap(mapping->pages, mapping->pages_size);
    }
}

struct digest source_digest(struct source source)
{
    struct hasher hasher = {0};
    uint8_t chunk[64 * 1024];
    for (int64_t at = 0; at < source.size; at += (int64_t)sizeof(chunk)) {
        hasher_add(&hasher, chunk, source_read(source, at, chunk, sizeof(chunk)));
    }
    return hasher_finish(&hasher);
}

uint64_t little_endian(const uint8_t *bytes, size_t size)
{
    uint64_t value = 0;
    while (size > 0) {
        value = value << 8 | bytes[--size];
    }
    return value;
}

uint64_t big_endian(const uint8_t *bytes, size_t size)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++) {
        value = value << 8 | bytes[i];
    }
    return value;
}
