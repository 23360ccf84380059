#include "verifiers/archive/spool.h"

#include "verifiers/formats/catalog.h"

#include <errno.h>
#include <isa-l/crc.h>
#include <unistd.h>

#define MOST_KEPT_WHILE_MEASURING (64 * MIB)

static bool append(struct sink *sink, const char *bytes, size_t size)
{
    struct spool *spool = sink->spool;
    while (size > 0) {
        ssize_t written = TEMP_FAILURE_RETRY(pwrite(spool->fd, bytes, size, spool->end));
        if (written <= 0) {
            sink->budget->errnum = errno;
            return budget_mark_exceeded(sink->budget, RULE_CHECK_INCOMPLETE);
        }
        spool->end += written;
        bytes += written;
        size -= (size_t)written;
    }
    return true;
}

static bool is_worth_keeping(const struct sink *sink, bool is_first_write)
{
    return sink->size <= MOST_KEPT_WHILE_MEASURING &&
           (!is_first_write || catalog_container(sink_result(sink)) != CONTAINER_NONE);
}

static bool keep_in_memory(struct sink *sink, const void *bytes, size_t size)
{
    size_t kept = MIN(size, (size_t)(sink->room - sink->size));
    buffer_add(sink->memory, bytes, kept);
    sink->size += (int64_t)kept;
    return kept == size;
}

bool sink_write(struct sink *sink, const void *bytes, size_t size)
{
    if (sink->memory) {
        return keep_in_memory(sink, bytes, size);
    }
    if (size == 0 || !budget_charge(sink->budget, (int64_t)size)) {
        return !sink->budget->is_spent;
    }
    bool is_first_write = sink->size == 0;
    sink->start = is_first_write ? sink->spool->end : sink->start;
    sink->size += (int64_t)size;
    if (sink->wants_crc) {
        sink->crc = crc32_gzip_refl(sink->crc, bytes, size);
    }
    if (sink->is_dropping) {
        return true;
    }
    if (!append(sink, bytes, size)) {
        return false;
    }
    if (sink->only_measures && !is_worth_keeping(sink, is_first_write)) {
        sink->is_dropping = true;
        sink->spool->end = sink->start;
    }
    return true;
}

bool sink_copy(struct sink *sink, struct source bytes)
{
    uint8_t chunk[64 * KIB];
    for (int64_t at = 0; at < bytes.size; at += (int64_t)sizeof(chunk)) {
        if (!sink_write(sink, chunk, source_read(bytes, at, chunk, sizeof(chunk)))) {
            return false;
        }
    }
    return true;
}

void sink_take_back(const struct sink *sink)
{
    sink->budget->expanded -= sink->size;
    sink->spool->end = sink->size > 0 ? sink->start : sink->spool->end;
}

struct source sink_result(const struct sink *sink)
{
    return (struct source){sink->spool->fd, sink->start, sink->is_dropping ? 0 : sink->size};
}
