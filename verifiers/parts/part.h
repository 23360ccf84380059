/*
 * Parts: what a file that is no archive decodes to, such as base64 runs, a PDF's streams or a
 * table's pages. Each becomes a member of the file's listing, and is checked like any other.
 */
#pragma once

#include "verifiers/formats/listing.h"

struct parts {
    struct listing *listing;
    const struct sample *file;
    const uint8_t *bytes; /* all of the file */
    size_t size;
    const struct mapping *mapping; /* behind `bytes`, if any */

    struct sink sink;      /* of the part that is being written; decompressors write to it */
    struct buffer pending; /* small writes, on their way to the sink */
    size_t own_count;
    size_t mixture_count;
    int64_t joined_end; /* in the spool, of the member that takes further parts; or 0 */
    bool has_gap;
};

/* False once the budget is spent, and the decoder should stop. */
bool part_write(struct parts *parts, const void *bytes, size_t size);
bool parts_can_go_on(const struct parts *parts);

/*
 * A search goes in strides, and calls this after each, so that memory does not grow with the file.
 */
enum {
    SEARCH_STRIDE = 4 << 20
};
void parts_drop_pages(const struct parts *parts);

/*
 * Each of these ends the part that was written. `kind` is MEMBER_PART, or MEMBER_GUESS where only
 * the look of the bytes said that they were encoded. Its name is the label in parentheses.
 */
void part_end(struct parts *parts, enum member_kind kind, const char *label, ...) PRINTF_LIKE(3, 4);
/* A file with a name of its own, which is judged by that name too. */
void part_end_attachment(struct parts *parts, const char *name);
/* One value of many, such as a table's cell. If it is a file, it becomes a part of its own. */
bool part_write_value(struct parts *parts, const void *bytes, size_t size);
/* Ends the values. */
void part_end_values(struct parts *parts);
void part_drop(struct parts *parts);

/* A part that needs no decoding, and stays where it lies in the file. */
void part_add_in_place(struct parts *parts, size_t offset, size_t size);
/* Reports, once for the file, that something was left encoded. The cause is a clause. */
void parts_report_gap(struct parts *parts, const char *cause);
