/* Opening any container that has a reader of ours, and unpacking its members. */
#include "base/os/fd.h"
#include "tests/fuzz/archive.h"
#include "verifiers/archive/open.h"
#include "verifiers/tree/package.h"
#include "verifiers/tree/tree.h"

#include <stdlib.h>
#include <sys/mman.h>

static void unpack_members(struct listing *listing)
{
    LIST_EACH(member, &listing->members) {
        /* A leftover is opened in its turn, so it must be smaller than what left it over. */
        if (member->kind > MEMBER_LAYER && member->packing == PACKING_STORED &&
            member->data.size >= listing->source.size) {
            abort();
        }
        if (member->packing != PACKING_NONE) {
            source_digest(container_unpack(listing, member));
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct archive_limits limits = {24, 1000, MIB, 200, MIB};
    AUTO_BUFFER bytes = {0};
    buffer_add(&bytes, data, size);
    seal_tar_headers(&bytes);
    AUTO_SAMPLE made;
    test_sample_make(&made, "", bytes.bytes, bytes.size);
    if (is_read_by_library(made.sample.bytes)) {
        return -1;
    }

    AUTO_CLOSE int spool_fd = memfd_create("spool", MFD_CLOEXEC);
    struct spool spool = {.fd = spool_fd};
    struct budget budget = {.limits = &limits, .file_size = (int64_t)size};
    struct listing listing = {.source = made.sample.bytes,
                              .pool = &made.pool,
                              .blank_sink = {&spool, &budget},
                              .findings = {.pool = &made.pool},
                              .end = -1};
    package_recognise(container_open(&listing, ""), &listing.members);
    tree_check(&listing.members, false, &listing.findings);
    unpack_members(&listing);
    return 0;
}
