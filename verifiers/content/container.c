#include "verifiers/content/container.h"

const struct container_info *container_info(enum container container)
{
    static const struct container_info table[] = {
        [CONTAINER_NONE] = {"file", "application/octet-stream"},
        [CONTAINER_ZIP] = {"zip", "application/zip"},
        [CONTAINER_TAR] = {"tar", "application/x-tar"},
        [CONTAINER_CPIO] = {"cpio", "application/x-cpio"},
        [CONTAINER_AR] = {"ar", "application/x-archive"},
        [CONTAINER_RPM] = {"rpm", "application/x-rpm"},
        [CONTAINER_7Z] = {"7z", "application/x-7z-compressed"},
        [CONTAINER_RAR] = {"rar", "application/vnd.rar"},
        [CONTAINER_ISO] = {"ISO 9660", "application/x-iso9660-image"},
        [CONTAINER_CAB] = {"cab", "application/vnd.ms-cab-compressed"},
        [CONTAINER_XAR] = {"xar", "application/x-xar"},
        [CONTAINER_LHA] = {"LHA", "application/x-lzh-compressed"},
        [CONTAINER_SQUASHFS] = {"SquashFS", "application/vnd.squashfs"},
        [CONTAINER_GIT_PACK] = {"git pack", "application/x-git"},
        [CONTAINER_GIT_OBJECT] = {"git object", "application/zlib"},
        [CONTAINER_GZIP] = {"gzip", "application/gzip", true},
        [CONTAINER_BZIP2] = {"bzip2", "application/x-bzip2", true},
        [CONTAINER_XZ] = {"xz", "application/x-xz", true},
        [CONTAINER_ZSTD] = {"zstd", "application/zstd", true},
        [CONTAINER_LZ4] = {"lz4", "application/x-lz4", true},
        [CONTAINER_LZMA] = {"lzma", "application/x-lzma", true},
        [CONTAINER_LZIP] = {"lzip", "application/x-lzip", true},
        [CONTAINER_COMPRESS] = {"compress", "application/x-compress", true},
        [CONTAINER_ZLIB] = {"zlib", "application/zlib", true},
        [CONTAINER_BROTLI] = {"brotli", "application/x-brotli", true},
        [CONTAINER_UNSUPPORTED] = {"unsupported", "application/octet-stream"},
    };
    return &table[container];
}

const char *package_name(enum package package)
{
    static const char *const names[] = {
        [PACKAGE_NONE] = "archive",
        [PACKAGE_WHEEL] = "Python wheel",
        [PACKAGE_JAR] = "Java archive",
        [PACKAGE_NPM] = "npm package",
        [PACKAGE_DEB] = "Debian package",
        [PACKAGE_RPM] = "RPM package",
        [PACKAGE_CRATE] = "Rust crate",
        [PACKAGE_CONDA] = "conda package",
        [PACKAGE_SNAP] = "snap",
        [PACKAGE_APPIMAGE] = "AppImage",
        [PACKAGE_SDIST] = "Python source distribution",
        [PACKAGE_IMAGE] = "container image",
        [PACKAGE_OFFICE] = "Office document",
        [PACKAGE_OPEN_DOCUMENT] = "OpenDocument file",
    };
    return names[package];
}

bool package_is_code(enum package package)
{
    return package != PACKAGE_NONE && package < PACKAGE_OFFICE;
}

bool package_is_built(enum package package)
{
    return package_is_code(package) && package != PACKAGE_SDIST && package != PACKAGE_CRATE &&
           package != PACKAGE_IMAGE;
}
