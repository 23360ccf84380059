/* Following an OCI layout's or `docker save`'s documents from the pin to the layers. */
#pragma once

#include "runner/image/protocol.h"

struct image_source {
    /* Appends the file of this name, and fails through errno. The bytes are not trusted. */
    bool (*read)(void *context, const char *name, struct buffer *out);
    void *context;
};

struct layer {
    const char *name;
    struct digest sha256;
    bool is_diff_id; /* the digest is of the tar inside any compression */
};

struct image_plan {
    bool is_found;
    struct texts offered; /* see unpack_message */
    struct {
        LIST_OF(struct layer);
    } layers; /* the lowest first */
    struct image_settings settings;
};

/* Whether the files are a saved image's at all. */
bool manifest_is_present(const struct image_source *source);

/*
 * Every document that the plan rests on is checked against the pin. With no pin, the source is
 * trusted as a whole, and must hold one image. A pin that names nothing there is no error.
 */
bool manifest_plan(struct pool *pool, const struct image_source *source, const struct digest *pin,
                   struct image_plan *out, struct error *err);
