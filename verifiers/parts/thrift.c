#include "verifiers/parts/thrift.h"

enum type {
    TYPE_STOP,
    TYPE_TRUE,
    TYPE_FALSE,
    TYPE_BYTE,
    TYPE_I16,
    TYPE_I32,
    TYPE_I64,
    TYPE_DOUBLE,
    TYPE_BINARY,
    TYPE_LIST,
    TYPE_SET,
    TYPE_MAP,
    TYPE_STRUCT,
};

enum {
    DEEPEST = 32,
    LONG_LIST = 15
};

const uint8_t *thrift_take(struct thrift *in, uint64_t size)
{
    in->has_failed |= size > (uint64_t)(in->end - in->at);
    if (in->has_failed) {
        return NULL;
    }
    in->at += size;
    return in->at - size;
}

static uint8_t take_byte(struct thrift *in)
{
    const uint8_t *byte = thrift_take(in, 1);
    return byte ? *byte : 0;
}

uint64_t thrift_varint(struct thrift *in)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = take_byte(in);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            return value;
        }
    }
    in->has_failed = true;
    return 0;
}

int64_t thrift_zigzag(struct thrift *in)
{
    uint64_t value = thrift_varint(in);
    return (int64_t)(value >> 1) ^ -(int64_t)(value & 1);
}

bool thrift_next_field(struct thrift *in, struct thrift_field *field)
{
    uint8_t byte = take_byte(in);
    field->type = byte & 0x0f;
    if (field->type != TYPE_STOP) {
        field->id = (int16_t)(byte >> 4 ? field->id + (byte >> 4) : thrift_zigzag(in));
    }
    return field->type != TYPE_STOP;
}

static size_t take_list_head(struct thrift *in, int *out_type)
{
    uint8_t byte = take_byte(in);
    /* In a list, a boolean has a byte of its own. */
    *out_type = MAX(byte & 0x0f, TYPE_BYTE);
    return byte >> 4 == LONG_LIST ? thrift_varint(in) : byte >> 4;
}

static void skip_value(struct thrift *in, int type, int depth)
{
    int item_type = 0;
    in->has_failed |= depth > DEEPEST || type == TYPE_MAP || type > TYPE_STRUCT;
    if (type == TYPE_BYTE || type == TYPE_DOUBLE || type == TYPE_BINARY) {
        thrift_take(in, type == TYPE_BINARY ? thrift_varint(in) : type == TYPE_BYTE ? 1 : 8);
    } else if (type >= TYPE_I16 && type <= TYPE_I64) {
        thrift_varint(in);
    } else if (type == TYPE_LIST || type == TYPE_SET) {
        for (size_t left = take_list_head(in, &item_type); left > 0 && !in->has_failed; left--) {
            skip_value(in, item_type, depth + 1);
        }
    } else if (type == TYPE_STRUCT) {
        for (struct thrift_field field = {0}; thrift_next_field(in, &field);) {
            skip_value(in, field.type, depth + 1);
        }
    }
}

void thrift_skip(struct thrift *in, const struct thrift_field *field)
{
    skip_value(in, field->type, 0);
}

bool thrift_is_struct(const struct thrift_field *field)
{
    return field->type == TYPE_STRUCT;
}

int64_t thrift_number(struct thrift *in, const struct thrift_field *field)
{
    if (field->type >= TYPE_I16 && field->type <= TYPE_I64) {
        return thrift_zigzag(in);
    }
    thrift_skip(in, field);
    return field->type == TYPE_TRUE;
}

void thrift_numbers(struct thrift *in, int64_t *numbers, int count)
{
    for (struct thrift_field field = {0}; thrift_next_field(in, &field);) {
        int64_t number = thrift_number(in, &field);
        if (field.id >= 0 && field.id < count) {
            numbers[field.id] = number;
        }
    }
}

size_t thrift_struct_list(struct thrift *in, const struct thrift_field *field)
{
    int type = 0;
    size_t count = field->type == TYPE_LIST ? take_list_head(in, &type) : 0;
    in->has_failed |= field->type != TYPE_LIST || (count > 0 && type != TYPE_STRUCT);
    return in->has_failed ? 0 : count;
}
