/* A file as UTF-8, whole or line by line, whether it holds UTF-8, UTF-16 or UTF-32. */
#pragma once

#include "arena.h"

#include <holdgate/oracle.h>

struct source {
    FILE *stream;
    int unit_size;
    bool is_big_endian;
    struct bytes piece;  /* what was last read. Broken UTF-16 becomes broken UTF-8. */
    const char *problem; /* why `piece` is not all there, or NULL */
};

#define AUTO_SOURCE ENDS_WITH(source_close) struct source

/* False with errno set. A byte order mark is skipped. */
bool source_open(struct source *source, const holdgate_call *call, const holdgate_file *file);
void source_read_all(struct source *source);
/* False when no line is left. */
bool source_read_line(struct source *source);
void source_close(struct source *source);
