#include "verifiers/compare/lines.h"

#include "base/text/text.h"
#include "verifiers/compare/line_diff.h"
#include "verifiers/compare/notable.h"
#include "verifiers/content/sample.h"
#include "verifiers/reader/mask.h"

#include <string.h>

#define LARGEST_TEXT (16 * MIB)

struct text {
    struct buffer masked; /* as UTF-8, and not yet escaped */
    bool has_secrets;
    bool is_binary;
    bool is_too_large;
    const char *program; /* its format, if it is machine code */
};

static void text_free(struct text *text)
{
    buffer_free(&text->masked);
}

static bool read_masked(struct spool *spool, struct source file, enum text_encoding encoding,
                        struct text *out, struct error *err)
{
    struct spool scratch = *spool; /* so the copy is overwritten by whatever comes next */
    struct masked masked;
    if (!mask_secrets(file, file.size, encoding, &scratch, &masked, err)) {
        return false;
    }
    AUTO_TEXT_READER reader = {.source = masked.copy, .encoding = encoding};
    while (text_reader_next(&reader)) {
        buffer_add(&out->masked, reader.chunk.bytes, reader.chunk.size);
    }
    out->has_secrets = masked.count > 0;
    return true;
}

static bool read_text(struct spool *spool, struct source file, struct text *out, struct error *err)
{
    AUTO_BUFFER head = {0};
    struct sample sample = {.bytes = file};
    if (file.size == 0) {
        return true;
    }
    sample_begin(&sample, &head);
    out->is_binary = sample.encoding == ENCODING_BINARY;
    out->is_too_large = !out->is_binary && file.size > LARGEST_TEXT;
    out->program = out->is_binary ? notable_program(file) : NULL;
    return out->is_binary || out->is_too_large ||
           read_masked(spool, file, sample.encoding, out, err);
}

bool mask_text(struct spool *spool, struct pool *pool, const char **text, struct error *err)
{
    CLEANUP(text_free) struct text copy = {0};
    if (!*text || !**text) {
        return true;
    }
    if (!read_masked(spool, source_in_memory(*text, strlen(*text)), ENCODING_BYTES, &copy, err)) {
        return false;
    }
    *text = copy.has_secrets ? pool_text(pool, buffer_text(&copy.masked)) : *text;
    return true;
}

void piece_add_gap(struct pool *pool, struct compare_piece *piece, const char *reason)
{
    if (reason && !texts_have(&piece->change.notes, reason)) {
        LIST_ADD(pool, &piece->change.notes, reason);
        highlights_add(pool, &piece->highlights, HIGHLIGHT_NOT_COMPARED, piece->change.path,
                       reason);
    }
}

static void add_patch(struct pool *pool, const struct text *old, const struct text *new,
                      int64_t limit, struct change *change)
{
    AUTO_BUFFER before = {0};
    AUTO_BUFFER after = {0};
    AUTO_BUFFER patch = {0};
    text_escape_into(&before, buffer_text(&old->masked), old->masked.size, ESCAPE_KEEP_LINES);
    text_escape_into(&after, buffer_text(&new->masked), new->masked.size, ESCAPE_KEEP_LINES);
    line_diff(buffer_text(&before), buffer_text(&after), &patch);
    for (const char *line = buffer_text(&patch); *line; line = strchr(line, '\n') + 1) {
        change->lines_added += *line == '+';
        change->lines_removed += *line == '-';
    }
    size_t size = patch_span(buffer_text(&patch), limit);
    change->patch = size > 0 ? pool_bytes(pool, patch.bytes, size) : NULL;
    change->cut = size < patch.size;
    if (old->has_secrets || new->has_secrets) {
        LIST_ADD(pool, &change->notes, "secrets are masked, so a change to one may not show");
    }
    if (patch.size == 0 && change_has(change, "content")) {
        LIST_ADD(pool, &change->notes,
                 "the bytes differ only in what masking, decoding or unpacking hides");
    }
}

bool compare_lines(const struct differ *differ, struct pool *pool, struct source before,
                   struct source after, struct compare_piece *piece, struct error *err)
{
    CLEANUP(text_free) struct text old = {0};
    CLEANUP(text_free) struct text new = {0};
    struct change *change = &piece->change;
    if (!read_text(differ->spool, before, &old, err) ||
        !read_text(differ->spool, after, &new, err)) {
        return false;
    }
    if (new.program && !old.program && !change_makes_executable(change)) {
        highlights_add(pool, &piece->highlights, HIGHLIGHT_EXECUTABLE, change->path,
                       pool_format(pool, "new machine code (%s)", new.program));
    }
    if (old.is_too_large || new.is_too_large) {
        piece_add_gap(pool, piece, "it is too large to compare by line");
    } else if (new.is_binary && old.masked.size > 0) {
        /* A few control bytes in a comment would otherwise hide any edit of a script. */
        piece_add_gap(pool, piece, "it was text, and is binary now");
    } else if (new.is_binary || (old.is_binary && after.size == 0)) {
        LIST_ADD(pool, &change->notes, "it is binary");
    } else {
        if (old.is_binary) {
            LIST_ADD(pool, &change->notes, "it was binary, so all of its lines are new");
        }
        add_patch(pool, &old, &new, differ->patch_limit, change);
        if (after.size > 0) {
            notable_add(pool, change, &old.masked, &new.masked, &piece->highlights);
        }
    }
    return true;
}
