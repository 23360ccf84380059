/* Decodes the instructions of pickle protocols 0 to 5. */
#pragma once

#include "verifiers/content/byte_cursor.h"

/* What an instruction does, after taking its operands from the stack. */
enum pickle_effect {
    PICKLE_INVALID,
    PICKLE_NOTHING,
    PICKLE_PUSH,
    PICKLE_PUSH_NONE,
    PICKLE_PUSH_NUMBER,
    PICKLE_PUSH_TEXT,
    PICKLE_PUSH_BYTES,
    PICKLE_LIST,
    PICKLE_DICT,
    PICKLE_SET_ITEMS,
    PICKLE_BUILD,
    PICKLE_FRAME,
    PICKLE_TUPLE,
    PICKLE_REDUCE,
    PICKLE_CONSTRUCT,
    PICKLE_MARK,
    PICKLE_POP,
    PICKLE_DUP,
    PICKLE_GET,
    PICKLE_PUT,
    PICKLE_MEMOIZE,
    PICKLE_GLOBAL,
    PICKLE_INSTANCE,
    PICKLE_STACK_GLOBAL,
    PICKLE_EXTENSION,
    PICKLE_STOP,
};

enum {
    PICKLE_TO_MARK = -1
};

struct pickle_instruction {
    enum pickle_effect effect;
    int operands; /* a count, or PICKLE_TO_MARK */
    int64_t offset;
    int64_t number;        /* read as unsigned; -1 if a line is not plain digits */
    struct source text[2]; /* a payload or a line; an import has two lines */
};

/* Seeks over payloads. The effect is PICKLE_INVALID for an unknown or cut-off instruction. */
struct pickle_instruction pickle_decode(struct byte_cursor *cursor);
/* Appends the start of the bytes that the next instruction holds, or of its text as Latin-1. */
void pickle_decode_bytes(struct byte_cursor *cursor, size_t most, struct buffer *out);
