/* The files that are built into the service. embed.cmake writes the table. */
#pragma once

#include <stddef.h>

struct asset {
    const char *name; /* from service/ */
    const char *bytes;
    size_t size;
};

/* Ends with a NULL name. */
extern const struct asset assets[];
