/* What holdgate-unpack is asked, what it answers, and what it leaves in its folder. */
#pragma once

#include "base/data/codec.h"

#define LAYOUT_BLOBS "blobs/sha256"
#define IMAGE_ROOT "rootfs"
#define IMAGE_SETTINGS "settings.json"

enum {
    LARGEST_IMAGE_DOCUMENT = 4 * 1024 * 1024 /* as registries allow for a manifest */
};

/* Sent with the descriptor of the tarball, or of a layout's index.json. */
struct unpack_request {
    const char *folder; /* empty */
    bool is_layout;
    struct digest pin; /* none if the tarball itself has the pinned digest */
    bool only_finds;   /* whether the pinned image is there */
    int64_t max_entries;
    int64_t max_bytes;
};

/*
 * The unpacker may not be able to open a layout's files, so it asks for each blob. It is sent its
 * own message back, with the descriptor if there is such a blob. The last message wants nothing.
 */
struct unpack_message {
    struct digest wanted;
    const char *problem;
    bool is_found;
    struct texts offered; /* if not: the digests that could be pinned, each with its tag */
};

/* What an image's configuration says of how to run it. A plain root has none of it. */
struct image_settings {
    struct pairs environment;
    struct texts entrypoint;
    struct texts command;
    const char *folder;
};

extern const struct codec unpack_request_codec;
extern const struct codec unpack_message_codec;
extern const struct codec image_settings_codec;
