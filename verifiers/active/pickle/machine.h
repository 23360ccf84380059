/*
 * Follows one pickle's stack and memo just far enough to know what it imports. It is never
 * stricter than Python, so where it breaks off, loading would have too.
 */
#pragma once

#include "base/data/list.h"
#include "verifiers/content/byte_cursor.h"

enum pickle_end {
    PICKLE_END_BROKEN,
    PICKLE_END_STOP,
    PICKLE_END_TOO_DEEP,
};

enum pickle_loader {
    PICKLE_LOADER_JOBLIB, /* which reads the bytes of an array from the middle of the pickle */
    PICKLE_LOADER_PLAIN,  /* which takes those bytes for instructions */
};

enum {
    PICKLE_MAX_IMPORTS = 100
};

struct pickle_run {
    enum pickle_end end;
    struct texts dangerous; /* up to PICKLE_MAX_IMPORTS of each, as module.name */
    struct texts unknown;
    bool has_unresolved; /* imports or alters something that cannot be named without loading it */
    bool has_call;       /* for the plain loader, since the last array */
    bool has_arrays;
    bool has_unread_array; /* whose end could not be told, nor what follows it */
};

/* Reads from the cursor to the end of the pickle. */
struct pickle_run pickle_machine_run(struct pool *pool, struct byte_cursor *cursor,
                                     enum pickle_loader loader);
