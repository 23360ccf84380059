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

struct read_request {
    const char *name; /* the artifact's */
    int64_t size;
    const char *member; /* the path inside it, or NULL for the artifact itself */
    int64_t limit;      /* bytes of text to show; a hex dump covers a sixteenth as many */
    bool wants_digests; /* in a list of members */
    bool wants_picture; /* a raster picture of at most `limit` bytes, as a data: URL */
};

enum preview_kind {
    PREVIEW_TEXT,
    PREVIEW_BINARY,
    PREVIEW_ARCHIVE,
    PREVIEW_LINK,
    PREVIEW_PICTURE,
};

extern const char *const preview_kind_names[];

/* What a file's inert text stands for. */
struct preview {
    enum preview_kind kind;
    int64_t size;   /* of the content, or of an archive's list */
    int64_t shown;  /* how much of that the text covers */
    int64_t masked; /* stretches of it that were secret */
    struct texts notes;
};

struct read_piece {
    const char *text;       /* it ends with a whole character; NULL in the last piece */
    struct preview preview; /* in the last piece, unless there is a problem */
    const char *problem;    /* why this path cannot be shown */
};

extern const struct codec reader_setup_codec;
extern const struct codec read_request_codec;
extern const struct codec preview_codec;
extern const struct codec read_piece_codec;
