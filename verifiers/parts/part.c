#include "verifiers/parts/part.h"

#include "verifiers/formats/catalog.h"

#include <stdarg.h>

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

static void join(struct parts *parts, enum member_kind kind, const char *label)
{
    sink_write(&parts->sink, "\n", 1);
    struct source data = sink_result(&parts->sink);
    struct member *last = LIST_LAST(&parts->listing->members);
    if (parts->joined_end > 0 && parts->joined_end == data.start) {
        last->data.size += data.size;
    } else {
        add_member(parts, kind, pool_format(parts->listing->pool, "(%s, and more)", label), data);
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
        join(parts, is_named ? MEMBER_PART : kind, label);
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
