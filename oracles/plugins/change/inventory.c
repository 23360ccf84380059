#include "inventory.h"

#include "base/text/path.h"
#include "base/text/text.h"
#include "verifiers/compare/contents.h"
#include "verifiers/content/text_reader.h"

#include <string.h>

#define LARGEST_TEXT (16 * MIB)

/* The verifiers have applied the policy's limits, and the spool is under the oracle's own. */
static const struct archive_limits limits = {
    .max_depth = 24, .max_entries = 1000000, .max_expanded = 64 * GIB, .ratio_floor = 64 * GIB};

static struct item item_of(struct pool *pool, const char *archive, const struct entry *entry)
{
    const struct member *member = entry->member;
    struct item item = {pool_format(pool, "%s!/%s", archive, path_normalize(pool, member->name)),
                        .is_executable = member->is_executable, .is_setuid = member->is_setuid};
    item.name = item.path + strlen(archive) + strlen("!/");
    item.fault = entry_unpack(pool, entry, &item.bytes);
    item.is_cut_short = item.fault;
    if (member->kind == MEMBER_SYMLINK || (member->target && item.bytes.size == 0)) {
        /* A symbolic link starts from its folder, and a hard link from the top. */
        const char *from = member->kind == MEMBER_SYMLINK ? path_parent(pool, item.name) : "";
        const char *target =
            path_normalize(pool, path_join(pool, from, member->target ? member->target : ""));
        item.target = target + (target[0] == '/');
        item.bytes = (struct source){0};
    }
    return item;
}

static void add(struct pool *pool, struct sink sink, struct item item, int64_t depth,
                struct inventory *out)
{
    struct contents contents = contents_open(pool, sink, item.bytes, item.name, depth);
    item.fault = item.fault ? item.fault : contents.fault;
    item.is_archive = contents.is_archive;
    out->size += contents.is_archive ? 0 : contents.bytes.size;
    LIST_ADD(pool, out, item);
    LIST_EACH(named, &contents.entries) {
        const struct entry *entry = named->item;
        if (entry->member->kind != MEMBER_FOLDER) {
            add(pool, sink, item_of(pool, item.path, entry), contents.depth, out);
        }
    }
}

struct inventory inventory_take(struct pool *pool, struct spool *spool, struct item artifact)
{
    struct inventory inventory = {0};
    struct budget budget = {&limits, artifact.bytes.size};
    add(pool, (struct sink){spool, &budget}, artifact, 0, &inventory);
    if (budget.is_spent) {
        inventory.items[0].fault = budget_describe_excess(&budget, pool);
    }
    return inventory;
}

bool items_have_same_bytes(const struct item *left, const struct item *right)
{
    if (left->is_cut_short || right->is_cut_short || left->bytes.size != right->bytes.size ||
        !text_equal(left->target, right->target)) {
        return false;
    }
    struct digest digests[] = {source_digest(left->bytes), source_digest(right->bytes)};
    return digest_equal(&digests[0], &digests[1]);
}

bool item_read_text(const struct item *item, struct buffer *out)
{
    uint8_t head[4096];
    if (item->target || item->is_cut_short || item->bytes.size > LARGEST_TEXT) {
        return false;
    }
    size_t size = source_read(item->bytes, 0, head, sizeof(head));
    AUTO_TEXT_READER reader = {.source = item->bytes, .encoding = text_encoding_guess(head, size)};
    while (text_reader_next(&reader)) {
        buffer_add(out, reader.chunk.bytes, reader.chunk.size);
    }
    return true;
}
