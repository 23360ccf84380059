#include "verifiers/parts/part.h"

#include "verifiers/formats/catalog.h"

#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>

/* Each member costs a scan of its own, so after this many the parts of a file are joined. */
enum {
    MOST_OF_ANY_KIND = 32,
    MOST_OF_KNOWN_FORMAT = 10000,
};

bool parts_can_go_on(const struct parts *parts)
{
    return !parts->sink.budget->is_spent;
}

static void flush(struct parts *parts)
{
    sink_write(&parts->sink, parts->pending.bytes, parts->pending.size);
    buffer_truncate(&parts->pending, 0);
}

bool part_write(struct parts *parts, const void *bytes, size_t size)
{
    if (parts->pending.size + size < 64 * KIB) {
        buffer_add(&parts->pending, bytes, size);
    } else {
        flush(parts);
        sink_write(&parts->sink, bytes, size);
    }
    return parts_can_go_on(parts);
}

void parts_report_gap(struct parts *parts, const char *cause)
{
    if (!parts->has_gap && parts_can_go_on(parts)) {
        parts->has_gap = true;
        collector_format(&parts->listing->findings, RULE_ARCHIVE_UNDECODED, NULL,
                         "%s, so not all that it encodes was checked", cause);
    }
}

/* Parts are not entries of an archive, so they do not count against that limit. */
static void add_member(struct parts *parts, enum member_kind kind, const char *name,
                       struct source data)
{
    struct listing *listing = parts->listing;
    LIST_ADD(listing->pool, &listing->members,
             (struct member){.name = name, .kind = kind, .packing = PACKING_SPOOLED, .data = data});
}

static bool is_known_format(struct source data)
{
    uint8_t head[PROBE_HEAD_SIZE + 1] = {0};
    struct probe probe = {data, head, source_read(data, 0, head, PROBE_HEAD_SIZE), ""};
    const struct known_format *format = catalog_find_content(&probe);
    return is_pickle(&probe) || catalog_container(data) != CONTAINER_NONE ||
           (format && format->reach != REACH_MEDIA);
}

static bool gets_own_member(struct parts *parts, struct source data, bool is_named)
{
    if (parts->own_count >= MOST_OF_ANY_KIND && !is_named && !is_known_format(data)) {
        return false;
    }
    if (parts->own_count == MOST_OF_KNOWN_FORMAT) {
        parts_report_gap(parts, "it embeds over 10,000 files");
        return false;
    }
    parts->own_count++;
    return true;
}

/* Mixtures are numbered, since a part of its own between two values starts a new one. */
static void join(struct parts *parts, enum member_kind kind, const char *label)
{
    struct listing *listing = parts->listing;
    sink_write(&parts->sink, "\n", 1);
    struct source data = sink_result(&parts->sink);
    if (parts->joined_end > 0 && parts->joined_end == data.start) {
        LIST_LAST(&listing->members)->data.size += data.size;
    } else {
        add_member(parts, kind,
                   pool_format(listing->pool, "(%s %zu)", label, ++parts->mixture_count), data);
        LIST_LAST(&listing->members)->is_mixture = true;
    }
    parts->joined_end = data.start + data.size;
}

static void finish(struct parts *parts, enum member_kind kind, const char *label)
{
    struct pool *pool = parts->listing->pool;
    bool is_named = kind == MEMBER_ATTACHMENT;
    flush(parts);
    struct source data = sink_result(&parts->sink);
    if (data.size > 0 && gets_own_member(parts, data, is_named)) {
        add_member(parts, kind, pool_format(pool, is_named ? "%s" : "(%s)", label), data);
        parts->joined_end = 0;
    } else if (data.size > 0) {
        join(parts, is_named ? MEMBER_PART : kind, "joined parts");
    }
    parts->sink = parts->listing->blank_sink;
}

void part_end(struct parts *parts, enum member_kind kind, const char *label, ...)
{
    AUTO_POOL pool = {0};
    va_list args;
    va_start(args, label);
    finish(parts, kind, pool_vformat(&pool, label, args));
    va_end(args);
}

void part_end_attachment(struct parts *parts, const char *name)
{
    finish(parts, MEMBER_ATTACHMENT, name);
}

void part_end_values(struct parts *parts)
{
    flush(parts);
    if (sink_result(&parts->sink).size > 0) {
        join(parts, MEMBER_PART, "values");
    }
    parts->sink = parts->listing->blank_sink;
}

/* Nearly all values are short or text, and the catalog takes microseconds to ask. */
static bool is_file(const uint8_t *bytes, size_t size)
{
    enum {
        SMALLEST_FILE = 12
    };
    if (size < SMALLEST_FILE) {
        return false;
    }
    bool may_be = memcmp(bytes, "%PDF", 4) == 0 || memcmp(bytes, "{\\rt", 4) == 0;
    for (size_t i = 0; i < SMALLEST_FILE; i++) {
        may_be |= bytes[i] < '\t';
    }
    return may_be && is_known_format(source_in_memory(bytes, size));
}

bool part_write_value(struct parts *parts, const void *bytes, size_t size)
{
    if (!is_file(bytes, size) || !gets_own_member(parts, (struct source){0}, true)) {
        return part_write(parts, bytes, size) && part_write(parts, "\n", 1);
    }
    part_end_values(parts);
    sink_write(&parts->sink, bytes, size);
    add_member(parts, MEMBER_GUESS,
               pool_format(parts->listing->pool, "(file %zu)", parts->own_count),
               sink_result(&parts->sink));
    parts->joined_end = 0;
    parts->sink = parts->listing->blank_sink;
    return parts_can_go_on(parts);
}

void part_drop(struct parts *parts)
{
    buffer_truncate(&parts->pending, 0);
    sink_take_back(&parts->sink);
    parts->sink = parts->listing->blank_sink;
}

void part_add_in_place(struct parts *parts, size_t offset, size_t size)
{
    struct source data = source_part(parts->listing->source, (int64_t)offset, (int64_t)size);
    if (gets_own_member(parts, data, true)) {
        add_member(parts, MEMBER_GUESS,
                   pool_format(parts->listing->pool, "(bytes at offset %zu)", offset), data);
        parts->joined_end = 0;
    }
}

void parts_drop_pages(const struct parts *parts)
{
    if (parts->mapping && parts->mapping->pages) {
        madvise(parts->mapping->pages, parts->mapping->pages_size, MADV_DONTNEED);
    }
}
