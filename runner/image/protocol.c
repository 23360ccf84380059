#include "runner/image/protocol.h"

static const struct field unpack_fields[] = {
    FIELD(struct unpack_request, folder),      FIELD(struct unpack_request, is_layout),
    FIELD(struct unpack_request, pin),         FIELD(struct unpack_request, only_finds),
    FIELD(struct unpack_request, max_entries), FIELD(struct unpack_request, max_bytes),
};
const struct codec unpack_request_codec = CODEC(struct unpack_request, unpack_fields);

static const struct field message_fields[] = {
    FIELD(struct unpack_message, wanted),
    FIELD(struct unpack_message, problem),
    FIELD(struct unpack_message, is_found),
    FIELD(struct unpack_message, offered),
};
const struct codec unpack_message_codec = CODEC(struct unpack_message, message_fields);

static const struct field settings_fields[] = {
    FIELD(struct image_settings, environment),
    FIELD(struct image_settings, entrypoint),
    FIELD(struct image_settings, command),
    FIELD(struct image_settings, folder),
};
const struct codec image_settings_codec = CODEC(struct image_settings, settings_fields);
