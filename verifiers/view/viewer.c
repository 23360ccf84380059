#include "verifiers/view/viewer.h"

#include "base/text/text.h"
#include "base/text/units.h"
#include "verifiers/reader/mask.h"

#include <string.h>
#include <time.h>

/* How much text on either side of a line is searched with it: several of the longest keys. */
#define MARGIN ((size_t)64 * KIB)
#define BATCH_SIZE ((size_t)MIB)
#define PIECE_SIZE ((size_t)512 * KIB)
#define LARGEST_HELD_TEXT (256 * MIB)

enum {
    MOST_PICTURES = 8, /* in one answer */
    MOST_NOTES = 20,
    MOST_SECTIONS_LISTED = 5000,
    LONGEST_NAME = 200,
    LONGEST_HEX = 16,
};

int64_t viewer_mask(struct viewer *viewer, struct buffer *text)
{
    struct spool scratch = *viewer->descent->spool;
    struct source source = source_in_memory(buffer_text(text), text->size);
    struct masked masked;
    if (viewer->has_failed ||
        !mask_secrets(source, source.size, ENCODING_BYTES, &scratch, &masked, viewer->err)) {
        viewer->has_failed = true;
        return 0;
    }
    source_read(masked.copy, 0, text->bytes, text->size);
    return masked.count;
}

int64_t viewer_mask_file(struct viewer *viewer, struct spool *spool)
{
    struct sample *file = &viewer->file;
    struct masked masked;
    if (!mask_secrets(file->bytes, file->bytes.size, file->encoding, spool, &masked, viewer->err)) {
        viewer->has_failed = true;
        return 0;
    }
    file->bytes = masked.copy;
    file->head_size = 0; /* or the unmasked head would stand for a short file */
    return masked.count;
}

bool viewer_read_text(struct viewer *viewer, struct buffer *out)
{
    if (viewer->file.bytes.size > LARGEST_HELD_TEXT) {
        viewer->has_failed = true;
        return error_set(viewer->err, ERROR_INPUT, "a file of this kind has no view beyond %s",
                         size_format(LARGEST_HELD_TEXT).text);
    }
    AUTO_TEXT_READER reader = sample_text(&viewer->file);
    while (text_reader_next(&reader)) {
        buffer_add(out, reader.chunk.bytes, reader.chunk.size);
    }
    return true;
}

bool viewer_map_file(struct viewer *viewer, struct mapping *out)
{
    if (!source_map(viewer->file.bytes, out)) {
        viewer->has_failed = true;
        return error_errno(viewer->err, "cannot map the file");
    }
    return true;
}

/* The margins hold secrets too, so only those in a line that is shown are counted. */
static void count_secrets(struct viewer *viewer, const struct line *line, const char *masked)
{
    for (size_t at = line->cells.items[0].start; at < LIST_LAST(&line->cells)->end; at++) {
        bool is_masked = masked[at] != viewer->text.bytes[at];
        viewer->descent->preview.masked += is_masked && !viewer->is_in_secret;
        viewer->is_in_secret = is_masked;
    }
}

static void send_in_pieces(struct viewer *viewer, const struct buffer *inert)
{
    for (size_t at = 0, size = 0; at < inert->size && !viewer->has_failed; at += size) {
        AUTO_POOL pool = {0};
        size = utf8_span(inert->bytes + at, MIN(inert->size - at, PIECE_SIZE));
        size -= size > 1 && inert->bytes[at + size - 1] == '\r';
        struct read_piece piece = {pool_bytes(&pool, inert->bytes + at, size)};
        viewer->has_failed =
            !channel_send(viewer->channel, &read_piece_codec, &piece, NULL, viewer->err);
    }
}

/* Sends the waiting lines that end by `end`, and returns how many they were. */
static size_t send_lines(struct viewer *viewer, size_t end)
{
    AUTO_BUFFER masked = {0};
    AUTO_BUFFER inert = {0};
    size_t count = 0;
    buffer_add(&masked, viewer->text.bytes, viewer->waiting.count > 0 ? viewer->text.size : 0);
    viewer_mask(viewer, &masked);
    LIST_EACH(line, &viewer->waiting) {
        if (LIST_LAST(&line->cells)->end > end) {
            break;
        }
        count_secrets(viewer, line, masked.bytes);
        (viewer->request->form == FORM_VIEW ? line_write_json : line_write_text)(line, masked.bytes,
                                                                                 &inert);
        count++;
    }
    send_in_pieces(viewer, &inert);
    return count;
}

/* Copies a line into the pool, for a text that has lost `dropped` bytes at the front. */
static void keep_line(struct viewer *viewer, struct line line, size_t dropped)
{
    struct line copy = {line.kind, line.number, line.depth, pool_text(&viewer->pool, line.picture)};
    LIST_EACH(cell, &line.cells) {
        LIST_ADD(&viewer->pool, &copy.cells,
                 (struct cell){cell->start - dropped, cell->end - dropped, cell->style});
    }
    LIST_ADD(&viewer->pool, &viewer->waiting, copy);
}

/* Sends all but the last margin, and forgets what the remaining lines do not need. */
static void send_batch(struct viewer *viewer)
{
    size_t sent = send_lines(viewer, viewer->text.size - MARGIN);
    struct pool old_pool = viewer->pool;
    __auto_type old = viewer->waiting;
    size_t needed = sent < old.count ? old.items[sent].cells.items[0].start : viewer->text.size;
    size_t dropped = needed - MIN(needed, MARGIN);
    viewer->pool = (struct pool){0};
    memset(&viewer->waiting, 0, sizeof(viewer->waiting));
    for (size_t i = sent; i < old.count; i++) {
        keep_line(viewer, old.items[i], dropped);
    }
    pool_free(&old_pool);
    buffer_drop_front(&viewer->text, dropped);
    viewer->carried = viewer->text.size;
}

bool viewer_finish(struct viewer *viewer)
{
    send_lines(viewer, viewer->text.size);
    buffer_free(&viewer->text);
    pool_free(&viewer->pool);
    return !viewer->has_failed;
}

static bool is_cut(const struct viewer *viewer)
{
    return viewer->descent->preview.next_line > 0;
}

/* Lines before the first section belong to it. */
static bool has_begun(const struct viewer *viewer, int64_t number)
{
    int64_t section = MAX(viewer->section, 1);
    int64_t first = MAX(viewer->request->section, 1);
    return section > first || (section == first && number >= viewer->request->line);
}

bool viewer_wants_more(const struct viewer *viewer)
{
    return !viewer->has_failed && viewer->overshoot < MARGIN && !viewer->descent->budget.is_spent;
}

bool viewer_wants_picture(const struct viewer *viewer)
{
    return viewer->request->form == FORM_VIEW && has_begun(viewer, viewer->line.number) &&
           viewer->used < viewer->request->limit && viewer->pictures < MOST_PICTURES &&
           !is_cut(viewer);
}

void viewer_span(struct viewer *viewer, enum style style)
{
    size_t at = viewer->text.size;
    LIST_ADD(viewer->descent->pool, &viewer->line.cells, (struct cell){at, at, style});
}

void viewer_cell(struct viewer *viewer)
{
    buffer_add_text(&viewer->text, viewer->line.cells.count > 0 ? "\t" : "");
    viewer_span(viewer, STYLE_PLAIN);
}

void viewer_add(struct viewer *viewer, const char *text, size_t size)
{
    if (viewer->line.cells.count == 0) {
        viewer_span(viewer, STYLE_PLAIN);
    }
    buffer_add(&viewer->text, text, size);
    LIST_LAST(&viewer->line.cells)->end = viewer->text.size;
}

void viewer_format(struct viewer *viewer, const char *format, ...)
{
    AUTO_POOL pool = {0};
    va_list args;
    va_start(args, format);
    const char *text = pool_vformat(&pool, format, args);
    va_end(args);
    viewer_add(viewer, text, strlen(text));
}

void viewer_add_value(struct viewer *viewer, const char *bytes, size_t size)
{
    if (size == 0 || (utf8_span(bytes, size) == size && !memchr(bytes, 0, size))) {
        viewer_add(viewer, bytes, size);
    } else if (size > LONGEST_HEX) {
        viewer_format(viewer, "[%zu bytes]", size);
    } else {
        for (size_t i = 0; i < size; i++) {
            viewer_format(viewer, "%s%02x", i == 0 ? "0x" : "", (uint8_t)bytes[i]);
        }
    }
}

void viewer_add_time(struct viewer *viewer, int64_t seconds, bool has_time)
{
    char text[64];
    struct tm time;
    if (!gmtime_r(&(time_t){seconds}, &time)) {
        viewer_format(viewer, "[out of range]");
        return;
    }
    has_time |= seconds % 86400 != 0;
    viewer_add(viewer, text, strftime(text, sizeof(text), has_time ? "%F %T" : "%F", &time));
}

static void take_line(struct viewer *viewer, struct line line)
{
    const struct read_request *request = viewer->request;
    struct preview *preview = &viewer->descent->preview;
    size_t size = viewer->text.size - line.cells.items[0].start;
    bool is_repeated = line.kind == LINE_SECTION || line.kind == LINE_HEADER;
    if (!has_begun(viewer, is_repeated ? INT64_MAX : line.number)) {
        return;
    }
    bool may_be_drawn = line.kind == LINE_SECTION || line.kind == LINE_PICTURE;
    if (!is_cut(viewer) &&
        (viewer->used >= request->limit || (may_be_drawn && viewer->pictures == MOST_PICTURES))) {
        preview->next_section = MAX(viewer->section, 1);
        preview->next_line = MAX(line.number, 1);
    }
    if (is_cut(viewer)) {
        viewer->overshoot += size;
        return;
    }
    if (line.cells.count > MOST_COLUMNS && (line.kind == LINE_ROW || line.kind == LINE_HEADER)) {
        viewer_note(viewer, "only the first %d columns are shown", MOST_COLUMNS);
        line.cells.count = MOST_COLUMNS;
    }
    /* What is repeated is free in the first section, or the view might never move on. */
    bool is_free = is_repeated && viewer->used == 0;
    viewer->used += is_free ? 0 : (int64_t)size;
    viewer->pictures += line.picture != NULL;
    keep_line(viewer, line, 0);
}

void viewer_end_line(struct viewer *viewer, enum line_kind kind)
{
    struct line *line = &viewer->line;
    viewer_add(viewer, "", 0);
    buffer_add_char(&viewer->text, '\n');
    line->kind = kind;
    take_line(viewer, *line);
    line->number++;
    line->cells.count = 0;
    line->picture = NULL;
    if (viewer->text.size > viewer->carried + BATCH_SIZE) {
        send_batch(viewer);
    }
}

void viewer_lines(struct viewer *viewer, enum line_kind kind, const char *text, size_t size)
{
    for (size_t at = 0; at < size && viewer_wants_more(viewer);) {
        const char *end = memchr(text + at, '\n', size - at);
        size_t length = end ? (size_t)(end - text) - at : size - at;
        viewer_add(viewer, text + at, length - (end && length > 0 && end[-1] == '\r'));
        viewer_end_line(viewer, kind);
        at += length + 1;
    }
}

/* For the file's own words outside the lines. */
static const char *masked_name(struct viewer *viewer, const char *name)
{
    AUTO_BUFFER text = {0};
    buffer_add_text(&text, name);
    viewer_mask(viewer, &text);
    return pool_bytes(viewer->descent->pool, buffer_text(&text), MIN(text.size, LONGEST_NAME));
}

bool viewer_section(struct viewer *viewer, const char *name)
{
    struct descent *descent = viewer->descent;
    if (viewer->line.cells.count > 0) {
        viewer_end_line(viewer, LINE_TEXT);
    }
    if (++viewer->section <= MOST_SECTIONS_LISTED) {
        LIST_ADD(descent->pool, &descent->preview.sections, masked_name(viewer, name));
    }
    viewer->line.number = viewer->line.depth = 0;
    viewer_add(viewer, name, strlen(name));
    viewer_end_line(viewer, LINE_SECTION);
    return has_begun(viewer, INT64_MAX) && !is_cut(viewer) && viewer_wants_more(viewer);
}

void viewer_note(struct viewer *viewer, const char *format, ...)
{
    AUTO_POOL pool = {0};
    struct descent *descent = viewer->descent;
    va_list args;
    va_start(args, format);
    const char *note = pool_vformat(&pool, format, args);
    va_end(args);
    if (descent->preview.notes.count < MOST_NOTES && !texts_have(&descent->preview.notes, note)) {
        texts_add_once(descent->pool, &descent->preview.notes, masked_name(viewer, note));
    }
}
