/* Finding a line of a text file, or the line that a byte is on. */
#pragma once

#include "verifiers/content/text_reader.h"

struct position {
    int64_t offset;
    int64_t line; /* from 1 */
};

/* Goes on from `from` until either the offset or the line of `until` is reached. */
struct position position_seek(struct source file, enum text_encoding encoding, struct position from,
                              struct position until);
