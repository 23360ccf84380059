/* What the targets for archives share. */
#pragma once

#include "tests/unit/verifiers/samples.h"
#include "verifiers/formats/catalog.h"
#include "verifiers/formats/tar/header.h"

#include <stdio.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* No fuzzer guesses a checksum, so each block whose checksum begins with "!" is given one. */
static inline void seal_tar_headers(struct buffer *bytes)
{
    for (size_t at = 0; at + TAR_BLOCK_SIZE <= bytes->size; at += TAR_BLOCK_SIZE) {
        struct tar_header *header = (struct tar_header *)(bytes->bytes + at);
        if (header->checksum[0] != '!') {
            continue;
        }
        unsigned sum = 0;
        memset(header->checksum, ' ', sizeof(header->checksum));
        for (size_t i = 0; i < TAR_BLOCK_SIZE; i++) {
            sum += (uint8_t)bytes->bytes[at + i];
        }
        snprintf(header->checksum, sizeof(header->checksum), "%06o", sum);
    }
}

/* libarchive has fuzzers of its own, and loops that only the worker's watchdog ends. */
static inline bool is_read_by_library(struct source bytes)
{
    enum container container = catalog_container(bytes);
    return container == CONTAINER_CPIO || (container >= CONTAINER_7Z && container <= CONTAINER_LHA);
}
