/*
 * Every view is a list of lines, in sections. A format writes its lines here from the top. The
 * viewer masks their text as a whole, keeps those that were asked for, and sends them on.
 */
#pragma once

#include "base/os/channel.h"
#include "verifiers/content/sample.h"
#include "verifiers/reader/descent.h"
#include "verifiers/view/line.h"

enum {
    MOST_COLUMNS = 1000
};

struct viewer {
    const struct channel *channel;
    struct descent *descent;
    const struct read_request *request;
    struct sample file;
    struct error *err;
    bool has_failed; /* `err` says why */

    struct line line; /* being written; a format may set its number and depth */

    /* The rest is the viewer's own. */
    struct buffer text; /* of the latest lines, sent or not, since a secret can span several */
    struct pool pool;   /* of the lines that wait */
    struct {
        LIST_OF(struct line);
    } waiting;
    size_t carried; /* how much of the text the last batch left */
    int64_t section;
    int64_t used; /* of the request's limit */
    int pictures;
    size_t overshoot; /* text written since the limit was reached */
    bool is_in_secret;
};

/* Sends the lines that still wait, and frees the viewer. */
bool viewer_finish(struct viewer *viewer);

/* Starts a section, and says whether its lines are needed. Name every section regardless. */
bool viewer_section(struct viewer *viewer, const char *name);
/* False once more lines would make no difference. */
bool viewer_wants_more(const struct viewer *viewer);
/* Whether the line being written is going to be shown, and as a picture if it has one. */
bool viewer_wants_picture(const struct viewer *viewer);

/* Each of these starts a cell: the next of a row, or prose that goes on in another style. */
void viewer_cell(struct viewer *viewer);
void viewer_span(struct viewer *viewer, enum style style);
void viewer_add(struct viewer *viewer, const char *text, size_t size);
void viewer_format(struct viewer *viewer, const char *format, ...) PRINTF_LIKE(2, 3);
/* A database's value: as it is if it is text, and otherwise in hex or by its size. */
void viewer_add_value(struct viewer *viewer, const char *bytes, size_t size);
/* Seconds since 1970, as ISO 8601. A midnight is left out unless `has_time`. */
void viewer_add_time(struct viewer *viewer, int64_t seconds, bool has_time);
void viewer_end_line(struct viewer *viewer, enum line_kind kind);
/* A line for each of the text's own. */
void viewer_lines(struct viewer *viewer, enum line_kind kind, const char *text, size_t size);

/* Says, once, what the view leaves out. */
void viewer_note(struct viewer *viewer, const char *format, ...) PRINTF_LIKE(2, 3);

/* For what is masked before it is laid out or drawn. Both return how many secrets there were. */
int64_t viewer_mask(struct viewer *viewer, struct buffer *text);
int64_t viewer_mask_file(struct viewer *viewer, struct spool *spool);
/* Appends the file as UTF-8, or fails the view if it is too large to hold. */
bool viewer_read_text(struct viewer *viewer, struct buffer *out);
bool viewer_map_file(struct viewer *viewer, struct mapping *out);
