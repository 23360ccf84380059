/*
 * An archive's patch: a row for each member that differs. It is all that a script or a client sees
 * of an archive if it does not know `members`.
 */
#include "report/diff/comparison.h"

#include "base/text/text.h"

#include <inttypes.h>
#include <string.h>

/* Returns how many rows it added. */
static size_t add_row(struct buffer *rows, char sign, const struct artifact *archive,
                      const struct artifact *member)
{
    if (!member->path || !archive->path) {
        return 0;
    }
    const char *name = member->path + strnlen(member->path, strlen(archive->path) + strlen("!/"));
    const char *kind = artifact_kind_names[member->kind];
    buffer_format(rows, "%c%-8s %12" PRId64 "  %-16.16s  ", sign, kind, member->size,
                  digest_is_set(&member->sha256) ? member->sha256.hex : "-");
    text_escape_into(rows, name, strlen(name), ESCAPE_ONE_LINE);
    if (member->target) {
        buffer_add_text(rows, " -> ");
        text_escape_into(rows, member->target, strlen(member->target), ESCAPE_ONE_LINE);
    }
    buffer_add_char(rows, '\n');
    return 1;
}

int64_t list_members(struct pool *pool, struct artifact_change *artifact, int64_t room)
{
    struct change *archive = artifact->change;
    if (artifact->members.count == 0 || archive->lines_added + archive->lines_removed > 0) {
        return 0;
    }
    AUTO_BUFFER rows = {0};
    AUTO_BUFFER patch = {0};
    size_t removed = 0;
    size_t added = 0;
    LIST_EACH(member, &artifact->members) {
        removed += add_row(&rows, '-', &archive->before, &(*member)->before);
        added += add_row(&rows, '+', &archive->after, &(*member)->after);
    }
    buffer_format(&patch, "@@ -%d,%zu +%d,%zu @@\n", removed > 0, removed, added > 0, added);
    buffer_add_text(&patch, buffer_text(&rows));
    size_t size = patch_span(buffer_text(&patch), room);
    archive->patch = size > 0 ? pool_bytes(pool, patch.bytes, size) : NULL;
    archive->cut = size < patch.size;
    return (int64_t)size;
}
