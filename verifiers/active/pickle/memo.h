/* What is kept of the values on a pickle's stack, and the memo that stores them by number. */
#pragma once

#include "base/data/list.h"

enum item_kind {
    ITEM_UNSET,
    ITEM_OPAQUE,
    ITEM_MARK,
    ITEM_NONE,
    ITEM_NUMBER,
    ITEM_TEXT,       /* short enough to be a name; it stays in the file, at the offset `value` */
    ITEM_LONG_TEXT,  /* `value` is the offset of the instruction that holds it */
    ITEM_BYTES,      /* likewise; that holds text if they were encoded from Latin-1 */
    ITEM_TUPLE,      /* of `size` items, from the number `value` on */
    ITEM_COLLECTION, /* a list, a dict or an array */
    ITEM_IMPORT,     /* `value` numbers its name, and `size` is its enum import_use */
    ITEM_DTYPE,      /* `value` numbers it */
    ITEM_ARRAY,      /* joblib's stand-in for one, until it gets its state */
    ITEM_ARRAY_STATE,
    ITEM_PLURAL_RULE,
    ITEM_PLURAL_PART,
};

/* One word, since a large pickle memoizes millions of values. */
struct pickle_item {
    uint8_t kind;
    uint8_t size;
    int64_t value : 48;
};

struct pickle_memo {
    LIST_OF(struct pickle_item);
    int64_t used;
    bool has_dropped_put; /* so `used`, where MEMOIZE writes, is no longer certain */
    bool is_lost;
};

struct pickle_item pickle_item_of(enum item_kind kind, int64_t value);

/*
 * Picklers number entries in order, so one that is far beyond the `bytes_read` is dropped instead
 * of wasting memory. A negative index is one that is not known. These return whether it was kept.
 */
bool pickle_memo_put(struct pool *pool, struct pickle_memo *memo, int64_t index,
                     struct pickle_item item, int64_t bytes_read);
bool pickle_memo_append(struct pool *pool, struct pickle_memo *memo, struct pickle_item item,
                        int64_t bytes_read);
/* Opaque unless the entry is certain. */
struct pickle_item pickle_memo_get(const struct pickle_memo *memo, int64_t index);
