/*
 * joblib puts an array's bytes in the middle of a pickle, after an object that gives its shape and
 * dtype. To misjudge their size is to read other instructions than joblib does, so anything that
 * joblib would not have written leaves the array unread.
 */
#include "base/text/text.h"
#include "verifiers/active/pickle/state.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_DTYPES = 64 * 1024,
    /* A dtype's state: version, byte order, subarray, names, fields, size, alignment, flags. */
    STATE_VERSION_AT = 0,
    STATE_SIZE_AT = 5,
    STATE_FLAGS_AT = 7,
    SHORTEST_STATE = 5,
    FIRST_VERSION_WITH_FLAGS = 3,
    FLAG_HAS_OBJECTS = 1,
};

/* Negative unless the item is a small number. */
static int64_t number_of(struct pickle_item item)
{
    return item.kind == ITEM_NUMBER && item.value <= INT32_MAX ? item.value : -1;
}

struct pickle_item joblib_make_dtype(struct machine *machine, enum import_use use)
{
    struct dtype dtype = {'T', .has_objects = true, .is_built = true};
    bool is_known = use == USE_STRING_DTYPE;
    char code[MAX_NAME_SIZE + 1];
    if (!is_known &&
        machine_read_name(machine, machine_part(machine, machine_peek(machine, 0), 0), code) &&
        code[0] && strchr("biufcmMOSUV", code[0])) {
        size_t digits = strspn(code + 1, "0123456789");
        is_known = digits > 0 && code[1 + digits] == '\0';
        dtype = (struct dtype){code[0], strtol(code + 1, NULL, 10), code[0] == 'O'};
    }
    if (!is_known || machine->dtypes.count == MAX_DTYPES) {
        return pickle_item_of(ITEM_OPAQUE, 0);
    }
    LIST_ADD(machine->scratch, &machine->dtypes, dtype);
    return pickle_item_of(ITEM_DTYPE, (int64_t)machine->dtypes.count - 1);
}

/* Some calls return their argument, so any object may be a dtype that was seen before. */
static bool may_be_dtype_state(const struct machine *machine, struct pickle_item state)
{
    if (state.kind != ITEM_TUPLE) {
        return state.kind == ITEM_OPAQUE;
    }
    /* The oldest form has no version, and ends with the alignment. */
    if (state.size == SHORTEST_STATE) {
        enum item_kind last = machine_part(machine, state, SHORTEST_STATE - 1).kind;
        return machine_part(machine, state, 0).kind != ITEM_NUMBER &&
               (last == ITEM_NUMBER || last == ITEM_OPAQUE);
    }
    struct pickle_item order = machine_part(machine, state, 1);
    return state.size > SHORTEST_STATE &&
           (order.kind == ITEM_OPAQUE || order.kind == ITEM_BYTES || order.kind == ITEM_TEXT);
}

void joblib_build_dtype(struct machine *machine)
{
    struct pickle_item state = machine_peek(machine, 0);
    struct pickle_item target = machine_peek(machine, 1);
    if (target.kind != ITEM_DTYPE) {
        machine->may_have_changed_dtype |= may_be_dtype_state(machine, state);
        return;
    }
    struct dtype *dtype = &machine->dtypes.items[target.value];
    struct pickle_item flags = machine_part(machine, state, STATE_FLAGS_AT);
    bool has_objects = flags.value & FLAG_HAS_OBJECTS;
    machine->may_have_changed_dtype |=
        dtype->is_built || flags.kind != ITEM_NUMBER ||
        number_of(machine_part(machine, state, STATE_VERSION_AT)) < FIRST_VERSION_WITH_FLAGS ||
        (dtype->letter != 'V' && has_objects != dtype->has_objects);
    if (strchr("SUV", dtype->letter)) {
        dtype->size = number_of(machine_part(machine, state, STATE_SIZE_AT));
    }
    dtype->has_objects = has_objects;
    dtype->is_built = true;
}

bool joblib_take_state(struct machine *machine)
{
    bool is_first = machine->array.is_open && !machine->array.has_state;
    machine->array.has_state |= is_first;
    return is_first;
}

void joblib_set_items(struct machine *machine, size_t count)
{
    struct inline_array *array = &machine->array;
    for (; count >= 2; count -= 2) {
        char name[MAX_NAME_SIZE + 1];
        const char *key =
            machine_read_name(machine, machine_peek(machine, count - 1), name) ? name : "";
        struct pickle_item value = machine_peek(machine, count - 2);
        if (text_equal(key, "shape")) {
            array->shape = value;
        } else if (text_equal(key, "dtype")) {
            array->dtype = value;
        } else if (text_equal(key, "allow_mmap")) {
            array->is_never_mapped = number_of(value) == 0;
        } else if (text_equal(key, "numpy_array_alignment_bytes")) {
            array->is_padded = value.kind != ITEM_NONE;
            machine->run->has_unread_array |= array->is_padded && value.kind != ITEM_NUMBER;
        } else if (!text_is_one_of(key, "subclass order")) {
            machine->run->has_unread_array = true;
        }
    }
}

/* Negative if it cannot be told. The order, C's or Fortran's, makes no difference. */
static int64_t size_of(const struct machine *machine, struct pickle_item shape, int64_t item_size)
{
    int64_t size = shape.kind == ITEM_TUPLE ? item_size : -1;
    for (size_t i = 0; size >= 0 && i < shape.size; i++) {
        int64_t length = number_of(machine_part(machine, shape, i));
        if (length < 0 || __builtin_mul_overflow(size, length, &size)) {
            return -1;
        }
    }
    return size;
}

bool joblib_skip_array(struct machine *machine)
{
    struct byte_cursor *cursor = machine->cursor;
    const struct inline_array *array = &machine->array;
    /* Python has read all of a frame ahead, so the array would come from behind it. */
    if (machine_peek(machine, 0).kind != ITEM_ARRAY_STATE || array->dtype.kind != ITEM_DTYPE ||
        machine->may_have_changed_dtype || machine->frame_end > cursor->offset) {
        return false;
    }
    const struct dtype *dtype = &machine->dtypes.items[array->dtype.value];
    if (dtype->has_objects) {
        return dtype->is_built && array->is_never_mapped && machine_run_inner(machine, cursor);
    }
    int64_t padding = array->is_padded ? byte_cursor_next(cursor) : 0;
    int64_t size = dtype->is_built ? size_of(machine, array->shape, dtype->size) : -1;
    if (padding < 0 || size < 0 || size > cursor->source.size - cursor->offset - padding) {
        return false;
    }
    cursor->offset += padding + size;
    return true;
}
