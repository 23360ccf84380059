/* A folder of malware signatures, as far as it can be known without loading it. */
#pragma once

#include "base/data/digest.h"
#include "base/text/path.h"
#include "base/text/text.h"

/* Where libclamav looks for them. */
extern const char default_signatures[];

/* An updater keeps its own notes beside them, and changes those whenever it looks for news. */
static inline bool signatures_include(const char *file_name)
{
    return !text_is_one_of(path_extension(file_name), "dat log");
}

/*
 * Names the engine that this installation would load from `folder`, or with NULL no engine. It
 * changes whenever the worker's program or one of the signatures' files does.
 */
struct digest signatures_fingerprint(const char *folder);
/* By its inode and ctime, which nobody can set, so a change cannot be made to look like none. */
void fingerprint_add_file(struct hasher *hasher, int dir_fd, const char *name);
