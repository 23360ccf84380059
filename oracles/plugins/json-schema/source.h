/* A file as UTF-8, whole or line by line, whether it holds UTF-8, UTF-16 or UTF-32. */
#pragma once

#include "support/text_file.h"

#include <holdgate/oracle.h>

struct source {
    struct text_file file;
    size_t taken; /* how much of the file's chunk */
    bool has_ended;
    struct buffer piece; /* what was last read. Broken UTF-16 becomes broken UTF-8. */
    const char *problem; /* why `piece` is not all there, or NULL */
};

#define AUTO_SOURCE CLEANUP(source_close) struct source

/* False with errno set. Close it either way. A byte order mark is skipped. */
bool source_open(struct source *source, const holdgate_call *call, const holdgate_file *file);
void source_read_all(struct source *source);
/* False when no line is left. */
bool source_read_line(struct source *source);
void source_close(struct source *source);
