#include "verifiers/active/pickle/memo.h"

enum {
    MAX_ENTRIES = 4 * 1024 * 1024
};

struct pickle_item pickle_item_of(enum item_kind kind, int64_t value)
{
    return (struct pickle_item){.kind = (uint8_t)kind, .value = value & (INT64_MAX >> 16)};
}

bool pickle_memo_put(struct pool *pool, struct pickle_memo *memo, int64_t index,
                     struct pickle_item item, int64_t bytes_read)
{
    if (index < 0 || index >= MAX_ENTRIES || index > bytes_read + UINT8_MAX) {
        memo->is_lost |= index < 0; /* it may have replaced any entry */
        memo->has_dropped_put |= index != memo->used;
        memo->used++;
        return false;
    }
    while (memo->count <= (size_t)index) {
        LIST_ADD(pool, memo, pickle_item_of(ITEM_UNSET, 0));
    }
    memo->used += memo->items[index].kind == ITEM_UNSET;
    memo->items[index] = item;
    return true;
}

bool pickle_memo_append(struct pool *pool, struct pickle_memo *memo, struct pickle_item item,
                        int64_t bytes_read)
{
    return pickle_memo_put(pool, memo, memo->has_dropped_put ? -1 : memo->used, item, bytes_read);
}

struct pickle_item pickle_memo_get(const struct pickle_memo *memo, int64_t index)
{
    bool is_certain = !memo->is_lost && index >= 0 && (size_t)index < memo->count &&
                      memo->items[index].kind != ITEM_UNSET;
    return is_certain ? memo->items[index] : pickle_item_of(ITEM_OPAQUE, 0);
}
