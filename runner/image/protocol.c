#include "runner/image/protocol.h"

static const struct field unpack_fields[] = {
    FIELD(struct unpack_request, folder),
    FIELD(struct unpack_request, max_entries),
    FIELD(struct unpack_request, max_bytes),
};
const struct codec unpack_request_codec = CODEC(struct unpack_request, unpack_fields);
