/*
 * What passes between Holdgate and holdgate-read:
 *
 *     setup    ─►            it confines itself
 *              ◄─  helper_report
 *     request  ─►            with an artifact's descriptor
 *              ◄─  piece     (until one is the last; and so on, until the channel closes)
 */
#pragma once

#include "verifiers/protocol.h"

struct reader_setup {
    const char *scratch; /* an empty, private folder */
    struct archive_limits limits;
};

enum read_form {
    FORM_TEXT,
    FORM_PICTURE,  /* a raster picture of at most `limit` bytes, as a data: URL */
    FORM_DOCUMENT, /* the text of the file's view, or FORM_TEXT if it has none */
    FORM_VIEW,     /* the same with its pictures, as a JSON object for each line */
};

extern const char *const read_form_names[];

struct read_request {
    const char *name; /* the artifact's */
    int64_t size;
    const char *member; /* the path inside it, or NULL for the artifact itself */
    int64_t limit;      /* bytes of text to show; a hex dump covers a sixteenth as many */
    enum read_form form;
    bool only_masks; /* it overwrites the secrets in the file itself, and shows nothing */

    /* Where to start, or zeros for the top. */
    int64_t section; /* of a view, from 1 */
    int64_t line;    /* from 1 */
    int64_t offset;  /* in bytes, for what has no lines or very long ones */
};

enum preview_kind {
    PREVIEW_TEXT,
    PREVIEW_BINARY,
    PREVIEW_ARCHIVE,
    PREVIEW_LINK,
    PREVIEW_PICTURE,
    PREVIEW_VIEW,
};

extern const char *const preview_kind_names[];

/* What a file's inert text stands for. */
struct preview {
    enum preview_kind kind;
    int64_t size;   /* of the content, or of an archive's list */
    int64_t shown;  /* how much of that the text covers */
    int64_t masked; /* stretches of it that were secret */
    struct texts notes;

    const char *view;      /* the name of the view that the file has, or NULL */
    struct texts sections; /* all of that view's, if it is what is shown */
    int64_t offset;        /* where the text starts */
    int64_t line;
    int64_t next_section; /* where to go on, if it is cut */
    int64_t next_line;
};

bool preview_is_cut(const struct preview *preview);

struct read_piece {
    const char *text;       /* it ends with a whole character; NULL in the last piece */
    struct preview preview; /* in the last piece, unless there is a problem */
    const char *problem;    /* why this path cannot be shown */
};

extern const struct codec reader_setup_codec;
extern const struct codec read_request_codec;
extern const struct codec preview_codec;
extern const struct codec read_piece_codec;
