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

struct pickle_run {
    enum pickle_end end;
    struct texts dangerous; /* the first few of each, as module.name */
    struct texts unknown;
    bool has_unresolved; /* imports something whose name cannot be told without loading it */
    bool has_call;
    bool has_inline_arrays; /* as joblib writes them; what follows one was only guessed at */
};

/* Reads from the cursor to the end of the pickle. */
struct pickle_run pickle_machine_run(struct pool *pool, struct byte_cursor *cursor);
