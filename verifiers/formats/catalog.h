/* Every format that is known by its bytes, and how far it is read. docs/formats.md lists them. */
#pragma once

#include "verifiers/content/container.h"
#include "verifiers/formats/shapes.h"

#include <stdio.h>

enum reach {
    REACH_OPENED,     /* each member is checked like a file */
    REACH_DECODED,    /* it is no archive, but each of its parts is checked too */
    REACH_PLAIN,      /* its content lies in its bytes as they are */
    REACH_MEDIA,      /* what it encodes is pixels, glyphs or sound */
    REACH_BYTES_ONLY, /* it encodes data that is not decoded */
    REACH_NOT_READ,   /* it holds files, and there is no reader for it */
    REACH_ENCRYPTED,
};

enum decoder_id {
    DECODER_NONE,
    DECODER_ENGINE, /* ClamAV's unpackers, which do not say whether they got everything out */
    DECODER_ARROW,
    DECODER_NUMPY,
    DECODER_OLE,
    DECODER_PARQUET,
    DECODER_PDF,
    DECODER_PNG,
    DECODER_RTF,
    DECODER_WOFF,
};

struct known_format {
    const char *name; /* with its article */
    int64_t offset;   /* of the signature; from the end if it is negative */
    const char *signature;
    size_t signature_size;
    enum reach reach;
    enum container container;
    enum decoder_id decoder;
    const char *media_type; /* NULL for a container, and where libmagic is left to say */
    bool (*confirm)(const struct probe *file);
    /* A signature short enough to occur by chance counts if the rest parses, or under one of
     * these extensions. NULL for a signature that is proof enough. */
    const char *confirming_extensions;
};

/* The archive, compression or disk image that the bytes are, or NULL. */
const struct known_format *catalog_find_container(struct source bytes, const char *extension);
enum container catalog_container(struct source bytes);
/* Any other format, or NULL. A file can be one of each, as a program with an archive behind it. */
const struct known_format *catalog_find_content(const struct probe *file);

/* The manual's tables, in Markdown. */
void catalog_print(FILE *stream);
