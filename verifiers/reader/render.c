#include "verifiers/reader/render.h"

#include "base/text/encode.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "verifiers/content/sample.h"
#include "verifiers/reader/mask.h"
#include "verifiers/reader/position.h"

#include <inttypes.h>
#include <string.h>

#define SEARCHED_BEFORE (2 * MIB)

enum {
    ROW_SIZE = 16,
    DUMP_CHUNK_SIZE = 1024 * ROW_SIZE,
    BASE64_CHUNK_SIZE = 3 * 16384, /* whole groups, so that only the last is padded */
};

static bool send_text(const struct channel *channel, const struct buffer *text, struct error *err)
{
    return channel_send(channel, &read_piece_codec, &(struct read_piece){buffer_text(text)}, NULL,
                        err);
}

static bool send_escaped(const struct channel *channel, struct buffer *waiting, size_t size,
                         struct error *err)
{
    AUTO_BUFFER inert = {0};
    text_escape_into(&inert, waiting->bytes, size, ESCAPE_KEEP_LINES);
    buffer_drop_front(waiting, size);
    return send_text(channel, &inert, err);
}

static bool render_text(const struct channel *channel, struct source text,
                        enum text_encoding encoding, struct error *err)
{
    AUTO_TEXT_READER reader = {.source = text, .encoding = encoding};
    AUTO_BUFFER waiting = {0};
    while (text_reader_next(&reader)) {
        buffer_add(&waiting, reader.chunk.bytes, reader.chunk.size);
        /* A carriage return is spelled out or not according to what follows it. */
        size_t ready = waiting.size - (waiting.bytes[waiting.size - 1] == '\r');
        if (!send_escaped(channel, &waiting, ready, err)) {
            return false;
        }
    }
    return waiting.size == 0 || send_escaped(channel, &waiting, waiting.size, err);
}

static void add_row(struct buffer *out, int64_t offset, const uint8_t *masked,
                    const uint8_t *original, size_t size)
{
    buffer_format(out, "%08" PRIx64 " ", offset);
    for (size_t i = 0; i < ROW_SIZE; i++) {
        char cell[] = "   ";
        if (i < size && masked[i] == original[i]) {
            hex_encode(masked + i, 1, cell + 1);
        } else if (i < size) {
            cell[1] = cell[2] = MASK;
        }
        buffer_add_text(out, cell);
    }
    buffer_add_text(out, "  |");
    for (size_t i = 0; i < size; i++) {
        uint8_t byte = masked[i] == original[i] ? masked[i] : MASK;
        buffer_add_char(out, (char)(byte >= ' ' && byte <= '~' ? byte : '.'));
    }
    buffer_add_text(out, "|\n");
}

static bool render_dump(const struct channel *channel, struct source copy, struct source file,
                        int64_t start, struct error *err)
{
    uint8_t masked[DUMP_CHUNK_SIZE];
    uint8_t original[DUMP_CHUNK_SIZE];
    for (int64_t offset = 0; offset < copy.size; offset += DUMP_CHUNK_SIZE) {
        AUTO_BUFFER rows = {0};
        size_t size = source_read(copy, offset, masked, sizeof(masked));
        source_read(file, start + offset, original, size);
        for (size_t at = 0; at < size; at += ROW_SIZE) {
            add_row(&rows, start + offset + (int64_t)at, masked + at, original + at,
                    MIN(size - at, ROW_SIZE));
        }
        if (!send_text(channel, &rows, err)) {
            return false;
        }
    }
    return true;
}

/* Not in the middle of a UTF-8 character, which would then look like damage. */
static int64_t place_to_cut(struct source file, enum text_encoding encoding, int64_t limit)
{
    int64_t at = MIN(file.size, encoding == ENCODING_BINARY ? limit / ROW_SIZE : limit);
    uint8_t byte = 0;
    while (encoding == ENCODING_BYTES && at > MAX(limit - 3, 0) &&
           source_read_exact(file, at, &byte, 1) && (byte & 0xc0) == 0x80) {
        at--;
    }
    return at;
}

/* Masks a part of the file. A secret that starts before it has to be seen whole. */
static bool mask_part(struct source file, enum text_encoding encoding, struct spool *spool,
                      struct preview *preview, struct source *out, struct error *err)
{
    /* Only the start of a file says that it is in a wide encoding. */
    int64_t lead =
        encoding > ENCODING_BYTES ? preview->offset : MIN(preview->offset, SEARCHED_BEFORE);
    struct source rest = source_part(file, preview->offset - lead, file.size);
    struct masked before;
    struct masked all;
    if (!mask_secrets(source_part(rest, 0, lead), lead, encoding, spool, &before, err) ||
        !mask_secrets(rest, lead + preview->shown, encoding, spool, &all, err)) {
        return false;
    }
    preview->masked = MAX(all.count - before.count, 0);
    *out = source_part(all.copy, lead, preview->shown);
    return true;
}

static bool choose_part(struct source file, enum text_encoding encoding,
                        const struct read_request *request, struct preview *preview,
                        struct error *err)
{
    struct position start = {MIN(request->offset, file.size)};
    if (encoding != ENCODING_BINARY) {
        start = position_seek(file, encoding, (struct position){0, 1},
                              request->line > 0 ? (struct position){file.size, request->line}
                                                : (struct position){start.offset, INT64_MAX});
    }
    if (request->line > 1 && (start.line < request->line || start.offset == file.size)) {
        return error_set(err, ERROR_INPUT, "%s no line %" PRId64,
                         encoding == ENCODING_BINARY ? "it is binary, and has" : "it has",
                         request->line);
    }
    preview->size = file.size;
    preview->offset = start.offset;
    preview->line = start.line;
    preview->shown =
        place_to_cut(source_part(file, start.offset, file.size), encoding, request->limit);
    if (encoding != ENCODING_BINARY && preview_is_cut(preview)) {
        struct position end = {start.offset + preview->shown, INT64_MAX};
        preview->next_line = position_seek(file, encoding, start, end).line;
    }
    return true;
}

bool render(const struct channel *channel, struct spool *spool, struct source file,
            const struct read_request *request, struct preview *preview, struct error *err)
{
    AUTO_BUFFER head = {0};
    struct sample sample = {.bytes = file};
    struct source masked;
    sample_begin(&sample, &head);
    if (!choose_part(file, sample.encoding, request, preview, err) ||
        !mask_part(file, sample.encoding, spool, preview, &masked, err)) {
        return false;
    }
    if (sample.encoding == ENCODING_BINARY) {
        preview->kind = PREVIEW_BINARY;
        return render_dump(channel, masked, file, preview->offset, err);
    }
    return render_text(channel, masked, sample.encoding, err);
}

/* Only formats that can hold no script, and that every browser decodes in its own sandbox. */
static const char *raster_type(struct source file)
{
    char head[sizeof("RIFF....WEBP")] = "";
    source_read(file, 0, head, sizeof(head) - 1);
    return text_starts_with(head, "\x89PNG\r\n\x1a\n") ? "png"
           : text_starts_with(head, "\xff\xd8\xff")    ? "jpeg"
           : text_starts_with(head, "GIF8")            ? "gif"
           : text_starts_with(head, "RIFF") && text_equal(head + strlen("RIFF...."), "WEBP")
               ? "webp"
               : NULL;
}

bool render_picture(const struct channel *channel, struct spool *spool, struct source file,
                    const struct read_request *request, struct preview *preview, struct error *err)
{
    const char *type = raster_type(file);
    struct masked masked;
    if (!type || file.size > request->limit) {
        return error_set(err, ERROR_INPUT, "it is not a PNG, JPEG, GIF or WebP of at most %s",
                         size_format(request->limit).text);
    }
    if (!mask_secrets(file, file.size, ENCODING_BINARY, spool, &masked, err)) {
        return false;
    }
    *preview =
        (struct preview){PREVIEW_PICTURE, file.size, file.size, masked.count, preview->notes};
    AUTO_BUFFER text = {0};
    buffer_format(&text, "data:image/%s;base64,", type);
    bool ok = true;
    for (int64_t offset = 0; ok && offset < file.size; offset += BASE64_CHUNK_SIZE) {
        AUTO_POOL pool = {0};
        uint8_t bytes[BASE64_CHUNK_SIZE];
        size_t size = source_read(masked.copy, offset, bytes, sizeof(bytes));
        buffer_add_text(&text, base64_encode(&pool, bytes, size));
        ok = send_text(channel, &text, err);
        buffer_truncate(&text, 0);
    }
    return ok;
}
