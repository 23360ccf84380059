/* What the parts of the pickle machine share. */
#pragma once

#include "verifiers/active/pickle/machine.h"
#include "verifiers/active/pickle/memo.h"
#include "verifiers/active/pickle/opcodes.h"

enum {
    MAX_NAME_SIZE = UINT8_MAX
};

/* Imports that mean something to the machine. */
enum import_use {
    USE_ANY,
    USE_DTYPE,
    USE_STRING_DTYPE,
    USE_RECONSTRUCTOR,
    USE_ENCODE,
    /*
     * These are safe only in the way that Python uses them, and are judged once they go elsewhere.
     */
    USE_GETATTR,
    USE_LOAD_FROM_BYTES,
    USE_ARRAY,
    USE_PLURAL_RULE,
};

struct dtype {
    char letter;
    int64_t size;
    bool has_objects;
    bool is_built;
};

/* What joblib has been told of the array that comes next. */
struct inline_array {
    bool is_open;
    bool has_state;
    bool is_padded;
    bool is_never_mapped;
    struct pickle_item shape;
    struct pickle_item dtype;
};

struct pickle_items {
    LIST_OF(struct pickle_item);
};

struct machine {
    struct pool *pool;
    struct pool *scratch;
    struct byte_cursor *cursor;
    struct pickle_run *run; /* shared with the pickles inside this one */
    enum pickle_loader loader;
    int depth;
    int64_t start;
    int64_t frame_end;
    int64_t storages_end; /* of the last bytes that were read as a pickle */
    enum pickle_end end;

    struct pickle_items stack;
    struct pickle_items tuples; /* their items, end to end */
    struct pickle_memo memo;
    struct pairs names; /* modules and the names in them, by number */
    unsigned uses_seen; /* a bit for each enum import_use */

    struct {
        LIST_OF(struct dtype);
    } dtypes;
    bool may_have_changed_dtype;
    struct inline_array array;

    size_t plural_rule_depth; /* of the stack, while a rule on top of it is being given its state */
    bool has_more_than_locale_data;
};

/* In machine.c. Counting from 0 at the top. Beneath the bottom, all is unset. */
struct pickle_item machine_peek(const struct machine *machine, size_t depth);
/* Unset if the item is no tuple, or too short. */
struct pickle_item machine_part(const struct machine *machine, struct pickle_item tuple,
                                size_t index);
/* False if the item can be the name of nothing. `out` has room for MAX_NAME_SIZE and a NUL. */
bool machine_read_name(const struct machine *machine, struct pickle_item item, char *out);
/* Reads a pickle that this one loads. False unless it is whole. */
bool machine_run_inner(const struct machine *machine, struct byte_cursor *cursor);

/* In joblib.c. Each is called with the operands of its instruction still on the stack. */
struct pickle_item joblib_make_dtype(struct machine *machine, enum import_use use);
void joblib_build_dtype(struct machine *machine);
/* Whether a dict that is made now is the first since the stand-in for an array. */
bool joblib_take_state(struct machine *machine);
void joblib_set_items(struct machine *machine, size_t count);
/* Moves the cursor past the array. False if its end cannot be told. */
bool joblib_skip_array(struct machine *machine);

/* In babel.c. Called once the operands are taken. False if a plural rule may now hold code. */
bool babel_follow(struct machine *machine, enum pickle_effect effect, struct pickle_item *result);
