/* Thrift's compact protocol, in which Parquet writes its footer and the headers of its pages. */
#pragma once

#include "base/macros.h"

/* After `has_failed` is set, every read gives zero. */
struct thrift {
    const uint8_t *at;
    const uint8_t *end;
    bool has_failed;
};

/* Start one at zero for each struct. */
struct thrift_field {
    int id;
    int type;
};

/* False at the struct's end. The caller then reads the field's value, or skips it. */
bool thrift_next_field(struct thrift *in, struct thrift_field *field);
void thrift_skip(struct thrift *in, const struct thrift_field *field);
bool thrift_is_struct(const struct thrift_field *field);
/* An integer or a boolean. Anything else is skipped, and reads as zero. */
int64_t thrift_number(struct thrift *in, const struct thrift_field *field);
/* Reads a struct, and keeps each number under its field's id if that is below `count`. */
void thrift_numbers(struct thrift *in, int64_t *numbers, int count);
/* Reads the head of a list of structs, and returns their count. */
size_t thrift_struct_list(struct thrift *in, const struct thrift_field *field);

uint64_t thrift_varint(struct thrift *in);
int64_t thrift_zigzag(struct thrift *in);
/* Steps over `size` bytes and returns them, or fails and returns NULL. */
const uint8_t *thrift_take(struct thrift *in, uint64_t size);
