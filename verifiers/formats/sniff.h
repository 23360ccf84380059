/* Choosing a reader from a file's first bytes. Its name is never asked. */
#pragma once

#include "verifiers/content/container.h"
#include "verifiers/content/source.h"

struct sniffed {
    enum container container;
    const char *label; /* for CONTAINER_UNSUPPORTED: what it is */
    bool is_encrypted;
    /* A signature short enough to occur by chance. It counts if the rest parses, or under one of
     * these extensions. NULL for a signature that settles it. */
    const char *confirming_extensions;
};

struct sniffed sniff(struct source bytes);
