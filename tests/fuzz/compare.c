/* Comparing a file with its own first half, as an archive and as each kind of manifest. */
#include "base/os/fd.h"
#include "tests/fuzz/archive.h"
#include "verifiers/compare/walk.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    PATCH_LIMIT = 2048
};

/* Whole lines, each of a kind that a unified diff has. */
static bool is_well_formed(const char *patch)
{
    for (const char *line = patch; *line; line = strchr(line, '\n') + 1) {
        if (!strchr(line, '\n') || !strchr("@+- \\", *line)) {
            return false;
        }
    }
    return *patch == '@' && strlen(patch) <= PATCH_LIMIT;
}

static bool check_piece(UNUSED void *context, const struct compare_piece *piece,
                        UNUSED struct error *err)
{
    const struct change *change = &piece->change;
    if (!change->path || change->aspects.count == 0 ||
        (change->patch && !is_well_formed(change->patch))) {
        abort();
    }
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct archive_limits limits = {24, 1000, MIB, 200, MIB};
    static const char *const names[] = {"a",
                                        "package.json",
                                        "METADATA",
                                        "pyproject.toml",
                                        "Cargo.toml",
                                        "go.mod",
                                        "pom.xml",
                                        "DEBIAN/control",
                                        "entry_points.txt",
                                        "requirements.txt",
                                        "var/lib/dpkg/status",
                                        "lib/apk/db/installed"};
    AUTO_BUFFER bytes = {0};
    buffer_add(&bytes, data, size);
    seal_tar_headers(&bytes);
    AUTO_SAMPLE made;
    test_sample_make(&made, "", bytes.bytes, bytes.size);
    struct source whole = made.sample.bytes;
    struct source half = source_part(whole, 0, whole.size / 2);
    if (is_read_by_library(whole) || is_read_by_library(half)) {
        return -1;
    }
    AUTO_CLOSE int spool_fd = memfd_create("spool", MFD_CLOEXEC);
    struct compare_job job = {{&(struct spool){spool_fd}, PATCH_LIMIT}, &limits, {check_piece}};
    const char *name = names[size % COUNT_OF(names)];
    struct change change = change_between(&made.pool, &(struct artifact){name, .sha256 = {"old"}},
                                          &(struct artifact){name, .sha256 = {"new"}});
    if (!compare_artifacts(&job, &change, half, whole, &(struct error){0})) {
        abort();
    }
    return 0;
}
