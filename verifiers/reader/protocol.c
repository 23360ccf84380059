#include "verifiers/reader/protocol.h"

const char *const preview_kind_names[] = {"text",    "binary", "archive", "link",
                                          "picture", "view",   NULL};
const char *const read_form_names[] = {"text", "picture", "document", "view", NULL};

bool preview_is_cut(const struct preview *preview)
{
    return preview->next_line > 0 || preview->shown < preview->size - preview->offset;
}

static const struct field setup_fields[] = {
    FIELD(struct reader_setup, scratch),
    STRUCT_FIELD(struct reader_setup, limits, archive_limits_codec),
};
const struct codec reader_setup_codec = CODEC(struct reader_setup, setup_fields);

static const struct field request_fields[] = {
    FIELD(struct read_request, name),       FIELD(struct read_request, size),
    FIELD(struct read_request, member),     FIELD(struct read_request, limit),
    FIELD(struct read_request, only_masks), ENUM_FIELD(struct read_request, form, read_form_names),
    FIELD(struct read_request, section),    FIELD(struct read_request, line),
    FIELD(struct read_request, offset),
};
const struct codec read_request_codec = CODEC(struct read_request, request_fields);

static const struct field preview_fields[] = {
    ENUM_FIELD(struct preview, kind, preview_kind_names),
    FIELD(struct preview, size),
    FIELD(struct preview, shown),
    FIELD(struct preview, masked),
    FIELD(struct preview, notes),
    FIELD(struct preview, view),
    FIELD(struct preview, sections),
    FIELD(struct preview, offset),
    FIELD(struct preview, line),
    FIELD(struct preview, next_section),
    FIELD(struct preview, next_line),
};
const struct codec preview_codec = CODEC(struct preview, preview_fields);

static const struct field piece_fields[] = {
    FIELD(struct read_piece, text),
    STRUCT_FIELD(struct read_piece, preview, preview_codec),
    FIELD(struct read_piece, problem),
};
const struct codec read_piece_codec = CODEC(struct read_piece, piece_fields);
