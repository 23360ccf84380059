/* The streams of a compound file: an installer's cabinets, or a document's text and objects. */
#include "verifiers/formats/ole.h"
#include "verifiers/parts/decoders.h"
#include "verifiers/secret/wide_text.h"

static void write_stream(struct parts *parts, struct ole_stream *stream)
{
    uint8_t chunk[64 * KIB];
    for (int64_t at = 0; at < stream->size; at += (int64_t)sizeof(chunk)) {
        size_t size = (size_t)MIN(stream->size - at, (int64_t)sizeof(chunk));
        if (!ole_read(stream, at, chunk, size) || !part_write(parts, chunk, size)) {
            return;
        }
    }
}

/* Word and PowerPoint keep their text as UTF-16, among records of other kinds. */
static void write_wide_text(struct parts *parts)
{
    struct source file = source_in_memory(parts->bytes, parts->size);
    struct wide_run run = {0};
    while (parts_can_go_on(parts) && wide_run_next(file, 0, parts->bytes, parts->size, &run)) {
        for (int64_t at = run.start; at < run.end; at += 2) {
            part_write(parts, parts->bytes + at, 1);
        }
        part_write(parts, "\n", 1);
    }
    part_end(parts, MEMBER_PART, "text");
}

void ole_decode(struct parts *parts)
{
    AUTO_POOL pool = {0};
    struct ole_file file = ole_open(&pool, source_in_memory(parts->bytes, parts->size));
    struct ole_stream stream;
    /* An installer's streams have names that are packed, and mean nothing to a reader. */
    for (size_t number = 1; parts_can_go_on(parts) && ole_next_stream(&file, &stream); number++) {
        write_stream(parts, &stream);
        part_end(parts, MEMBER_PART, "stream %zu", number);
    }
    write_wide_text(parts);
    if (file.is_damaged) {
        parts_report_gap(parts, "this compound file is damaged");
    }
}
