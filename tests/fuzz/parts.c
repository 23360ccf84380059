/* Decoding a file into its parts: base64, embedded streams, mail, documents and tables. */
#include "verifiers/parts/parts.h"

#include "base/os/fd.h"
#include "tests/fuzz/archive.h"

#include <stdlib.h>
#include <sys/mman.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct archive_limits limits = {24, 1000, MIB, 200, MIB};
    AUTO_POOL pool = {0};
    AUTO_CLOSE int spool_fd = memfd_create("spool", MFD_CLOEXEC);
    struct spool spool = {.fd = spool_fd};
    struct budget budget = {.limits = &limits, .file_size = (int64_t)size};
    /* Poppler has fuzzers of its own, and is left out of a walk that only measures. */
    struct listing listing = {
        .source = source_in_memory(data, size),
        .pool = &pool,
        .blank_sink = {&spool, &budget, memmem(data, size, "%PDF-", 5) != NULL},
        .findings = {.pool = &pool}};
    parts_list(&listing, "", NULL);
    LIST_EACH(member, &listing.members) {
        source_digest(member->data); /* exits if it is not all there */
    }
    if (budget.expanded < 0 || spool.end > budget.expanded) {
        abort();
    }
    return 0;
}
