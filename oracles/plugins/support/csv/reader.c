#include "support/csv/reader.h"

#include <stdlib.h>

enum {
    LONGEST_RECORD = 16 * 1024 * 1024,
    MOST_CELLS = 1024 * 1024
};

static const bool quoted_stops[256] = {['\0'] = true, ['"'] = true, ['\r'] = true, ['\n'] = true};

void csv_open(struct csv_reader *reader, int fd, const char *encoding, char separator)
{
    *reader = (struct csv_reader){
        .separator = separator,
        .stops = {['\0'] = true, ['\r'] = true, ['\n'] = true},
        .at = "",
        .next_line = 1,
    };
    reader->stops[(unsigned char)separator] = true;
    text_file_open(&reader->file, fd, encoding, NULL);
}

void csv_close(struct csv_reader *reader)
{
    text_file_close(&reader->file);
    buffer_free(&reader->record);
    free(reader->cells);
}

static void stop(struct csv_reader *reader, enum csv_problem problem)
{
    reader->problem = reader->problem ? reader->problem : problem;
    reader->at = "";
}

static void refill(struct csv_reader *reader)
{
    if (reader->record.size > LONGEST_RECORD || reader->count > MOST_CELLS) {
        stop(reader, CSV_TOO_LONG);
    }
    if (reader->problem) {
        return;
    }
    bool has_more = text_file_next(&reader->file);
    reader->at = buffer_text(&reader->file.chunk);
    if (!has_more && reader->file.has_failed) {
        stop(reader, CSV_BAD_ENCODING);
    }
}

/* The next byte, or NUL at the end. Decoded text holds no NUL, so one also ends the chunk. */
static inline char peek(struct csv_reader *reader)
{
    if (!*reader->at) {
        refill(reader);
    }
    return *reader->at;
}

static inline bool skip(struct csv_reader *reader, char wanted)
{
    bool is_there = peek(reader) == wanted;
    reader->at += is_there;
    return is_there;
}

static bool skip_line_end(struct csv_reader *reader)
{
    bool has_return = skip(reader, '\r');
    bool has_ended = skip(reader, '\n') || has_return;
    reader->next_line += has_ended;
    return has_ended;
}

static inline void copy_until(struct csv_reader *reader, const bool *stops)
{
    do {
        const char *end = reader->at;
        while (!stops[(unsigned char)*end]) {
            end++;
        }
        buffer_add(&reader->record, reader->at, (size_t)(end - reader->at));
        reader->at = end;
    } while (!*reader->at && peek(reader));
}

static void copy_quoted(struct csv_reader *reader)
{
    for (;;) {
        copy_until(reader, quoted_stops);
        if (skip_line_end(reader)) {
            buffer_add(&reader->record, "\n", 1);
        } else if (!skip(reader, '"')) {
            stop(reader, CSV_OPEN_QUOTE);
            return;
        } else if (skip(reader, '"')) {
            buffer_add(&reader->record, "\"", 1);
        } else {
            return;
        }
    }
}

/* Most writers of TSV quote nothing, so there `"Weird" Al` is a cell, quotes and all. */
static void finish_quoted(struct csv_reader *reader, size_t start)
{
    struct buffer *record = &reader->record;
    size_t end = record->size;
    copy_until(reader, reader->stops);
    if (end + strspn(buffer_text(record) + end, " ") == record->size) {
        return;
    }
    if (reader->separator != '\t' || strpbrk(record->bytes + start, "\t\n")) {
        stop(reader, CSV_STRAY_QUOTE);
        return;
    }
    OWNED char *cell =
        format_text("\"%.*s\"%s", (int)(end - start), record->bytes + start, record->bytes + end);
    buffer_truncate(record, start);
    buffer_add_text(record, cell);
}

/* Appends the cell and its NUL to the record, and returns its size. */
static size_t read_cell(struct csv_reader *reader)
{
    struct buffer *record = &reader->record;
    size_t start = record->size;
    while (skip(reader, ' ')) {
    }
    if (skip(reader, '"')) {
        while (skip(reader, ' ')) {
        }
        copy_quoted(reader);
        finish_quoted(reader, start);
    } else {
        copy_until(reader, reader->stops);
    }
    while (record->size > start && record->bytes[record->size - 1] == ' ') {
        buffer_truncate(record, record->size - 1);
    }
    buffer_add_char(record, '\0');
    return record->size - 1 - start;
}

static void read_record(struct csv_reader *reader)
{
    reader->line = reader->next_line;
    do {
        if (reader->count == reader->capacity) {
            reader->cells = make_room(reader->cells, &reader->capacity, reader->count + 1,
                                      sizeof(*reader->cells));
        }
        size_t size = read_cell(reader);
        reader->cells[reader->count++].size = size;
        reader->extent = size > 0 ? reader->count : reader->extent;
    } while (skip(reader, reader->separator));

    const char *text = reader->record.bytes;
    for (size_t i = 0; i < reader->count; i++) {
        reader->cells[i].text = text;
        text += reader->cells[i].size + 1;
    }
}

bool csv_next(struct csv_reader *reader)
{
    reader->extent = 0;
    while (reader->extent == 0) {
        reader->count = 0;
        buffer_truncate(&reader->record, 0);
        while (skip_line_end(reader)) {
        }
        if (!peek(reader)) {
            reader->line = reader->next_line;
            return false;
        }
        read_record(reader);
        if (reader->problem) {
            return false;
        }
    }
    return true;
}
