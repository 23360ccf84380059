#include "verifiers/compare/protocol.h"

static const struct field setup_fields[] = {
    FIELD(struct compare_setup, scratch),
    STRUCT_FIELD(struct compare_setup, limits, archive_limits_codec),
    FIELD(struct compare_setup, patch_limit),
};
const struct codec compare_setup_codec = CODEC(struct compare_setup, setup_fields);

static const struct field piece_fields[] = {
    STRUCT_FIELD(struct compare_piece, change, change_codec),
    LIST_FIELD(struct compare_piece, highlights, highlight_codec),
    FIELD(struct compare_piece, is_last),
};
const struct codec compare_piece_codec = CODEC(struct compare_piece, piece_fields);
