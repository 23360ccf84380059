#include "report/diff/shares.h"

#include <string.h>

/* Less than this says too little, so then some patches get nothing. */
#define SMALLEST_SHARE (4 * KIB)

static int compare_shares(const void *left_pointer, const void *right_pointer)
{
    const struct share *left = left_pointer;
    const struct share *right = right_pointer;
    return left->priority != right->priority ? (left->priority < right->priority ? -1 : 1)
           : left->size != right->size       ? (left->size < right->size ? -1 : 1)
                                             : (left->arrival < right->arrival ? -1 : 1);
}

static int64_t size_at(const struct shares *shares, int64_t level)
{
    int64_t total = 0;
    LIST_EACH(share, &shares->patches) {
        total += MIN(share->size, level);
    }
    return total;
}

/* The most that each may have: what the small ones do not need goes to the large ones. */
static int64_t fair_level(const struct shares *shares)
{
    int64_t low = SMALLEST_SHARE;
    for (int64_t high = shares->limit; low < high;) {
        int64_t middle = high - (high - low) / 2;
        bool fits = size_at(shares, middle) <= shares->limit;
        low = fits ? middle : low;
        high = fits ? high : middle - 1;
    }
    return low;
}

static void cut(struct pool *pool, struct share *share, int64_t room)
{
    size_t size = patch_span(share->patch, room);
    share->patch = pool_resize(pool, share->patch, size + 1, 1);
    share->patch[size] = '\0';
    share->size = (int64_t)size;
    share->change->patch = size > 0 ? share->patch : NULL;
    share->change->cut = true;
}

void shares_settle(struct shares *shares)
{
    int64_t level = fair_level(shares);
    size_t kept = 0;
    LIST_SORT(&shares->patches, compare_shares);
    shares->held = 0;
    LIST_EACH(share, &shares->patches) {
        int64_t room = MIN(level, shares->limit - shares->held);
        if (share->size > room) {
            cut(shares->pool, share, room);
        }
        shares->held += share->size;
        shares->patches.items[kept] = *share;
        kept += share->size > 0;
    }
    shares->patches.count = kept;
}

void shares_add(struct shares *shares, struct change *change, const char *patch,
                bool is_highlighted)
{
    enum priority priority = is_highlighted         ? PRIORITY_HIGHLIGHTED
                             : !change->after.path  ? PRIORITY_REMOVED
                             : !change->before.path ? PRIORITY_ADDED
                                                    : PRIORITY_CHANGED;
    struct share share = {change, priority, pool_text(shares->pool, patch), (int64_t)strlen(patch),
                          shares->arrivals++};
    change->patch = share.patch;
    LIST_ADD(shares->pool, &shares->patches, share);
    shares->held += share.size;
    /* Settling now and then bounds the memory, however much differs. */
    if (shares->held / 2 > shares->limit) {
        shares_settle(shares);
    }
}
