/* What the checks of each kind of package share. They give their answers as findings. */
#pragma once

#include "contents.h"
#include "fields.h"
#include "identity.h"
#include "support/call.h"
#include "support/config.h"

#include <jansson.h>

struct package {
    const holdgate_call *call;
    const holdgate_file *file;
    int fd;
};

struct ecosystem {
    const char *kind;
    normalizer *name;
    normalizer *version;
};

/* Adds a finding about the package, and returns false. */
bool package_report(const struct package *package, holdgate_verdict verdict, const char *rule,
                    const char *format, ...) PRINTF_LIKE(4, 5);
#define package_fail(package, ...) package_report(package, HOLDGATE_FAIL, __VA_ARGS__)

/* Reports why contents were not read, or cannot be relied on. */
bool package_is_readable(const struct package *package, const struct contents *contents);

/* The text of a manifest, which the caller may cut up; or NULL after a finding. */
char *package_manifest(const struct package *package, const struct contents *contents,
                       const char *folder, const char *name);

/* The text under a key, or "". */
const char *json_text(const json_t *object, const char *key);

/* Without its folders. */
const char *package_file_name(const struct package *package);
void package_check_file_name(const struct package *package, const char *manifest,
                             const char *proper);

/* Holds a name or a version against its option. `actual` is NULL if the package gives none. */
void package_expect(const struct package *package, const char *option, normalizer *normalize,
                    const char *actual);
/* Holds what `manifest` says against the options. False if it lacks a name or a version. */
bool package_identify(const struct package *package, const struct ecosystem *ecosystem,
                      const char *manifest, const char *name, const char *version);

void wheel_check(const struct package *package);
void deb_check(const struct package *package);
void rpm_check(const struct package *package);
void jar_check(const struct package *package);
void conda_check(const struct package *package);
/* With SHA-256 digests. For a .tar.bz2, `info` and `data` are the same. */
void conda_check_contents(const struct package *package, const struct contents *info,
                          const struct contents *data);
/* `root` is the folder that holds everything. */
void sdist_check(const struct package *package, const struct contents *contents, const char *root);
void npm_check(const struct package *package, const struct contents *contents, const char *root);
void crate_check(const struct package *package, const struct contents *contents, const char *root);

/* `folder` is an OCI layout among the artifacts, with its slash; or NULL, for a tarball. */
void image_check(const struct package *package, const char *folder);
/* The folder of the layout that the file is a part of, for the caller to free; or NULL. */
char *image_folder_of(const holdgate_call *call, const holdgate_file *file);
bool image_is_layout_name(const char *name);
