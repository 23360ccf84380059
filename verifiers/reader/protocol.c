#include "verifiers/reader/protocol.h"

const char *const preview_kind_names[] = {"text", "binary", "archive", "link", "picture", NULL};

static const struct field setup_fields[] = {
    FIELD(struct reader_setup, scratch),
    STRUCT_FIELD(struct reader_setup, limits, archive_limits_codec),
};
const struct codec reader_setup_codec = CODEC(struct reader_setup, setup_fields);

static const struct field request_fields[] = {
    FIELD(struct read_request, name),          FIELD(struct read_request, size),
    FIELD(struct read_request, member),        FIELD(struct read_request, limit),
    FIELD(struct read_request, wants_digests), FIELD(struct read_request, wants_picture),
};
const struct codec read_request_codec = CODEC(struct read_request, request_fields);

static const struct field preview_fields[] = {
    ENUM_FIELD(struct preview, kind, preview_kind_names),
    FIELD(struct preview, size),
    FIELD(struct preview, shown),
    FIELD(struct preview, masked),
    FIELD(struct preview, notes),
};
const struct codec preview_codec = CODEC(struct preview, preview_fields);

static const struct field piece_fields[] = {
    FIELD(struct read_piece, text),
    STRUCT_FIELD(struct read_piece, preview, preview_codec),
    FIELD(struct read_piece, problem),
};
const struct codec read_piece_codec = CODEC(struct read_piece, piece_fields);
