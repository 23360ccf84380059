/* The kinds of archive, compression layer and package that Holdgate knows. */
#pragma once

#include "base/macros.h"

enum container {
    CONTAINER_NONE,
    CONTAINER_ZIP,
    CONTAINER_TAR,
    CONTAINER_CPIO,
    CONTAINER_AR,
    CONTAINER_RPM,
    CONTAINER_7Z,
    CONTAINER_RAR,
    CONTAINER_ISO,
    CONTAINER_CAB,
    CONTAINER_XAR,
    CONTAINER_LHA,
    CONTAINER_SQUASHFS,
    CONTAINER_GIT_PACK,
    CONTAINER_GIT_OBJECT,
    CONTAINER_GZIP,
    CONTAINER_BZIP2,
    CONTAINER_XZ,
    CONTAINER_ZSTD,
    CONTAINER_LZ4,
    CONTAINER_LZMA,
    CONTAINER_LZIP,
    CONTAINER_COMPRESS,
    CONTAINER_ZLIB,
    CONTAINER_BROTLI,
    CONTAINER_UNSUPPORTED, /* recognised, but there is no reader for it */
};

/* What an archive is, going by the members that it holds. */
enum package {
    PACKAGE_NONE,
    PACKAGE_WHEEL,
    PACKAGE_JAR,
    PACKAGE_NPM,
    PACKAGE_DEB,
    PACKAGE_RPM,
    PACKAGE_CRATE,
    PACKAGE_CONDA,
    PACKAGE_SNAP,
    PACKAGE_APPIMAGE,
    PACKAGE_SDIST,
    PACKAGE_IMAGE,
    /* Documents are built like packages, but they are data. */
    PACKAGE_OFFICE,
    PACKAGE_OPEN_DOCUMENT,
};

struct container_info {
    const char *name;
    const char *media_type;
    bool is_stream; /* one nameless compressed file, rather than members */
};

const struct container_info *container_info(enum container container);
const char *package_name(enum package package);
bool package_is_code(enum package package);
/* As a registry hands it to users. Not a source archive, and not an image of a whole system. */
bool package_is_built(enum package package);
