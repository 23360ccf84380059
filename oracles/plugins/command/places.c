#include "places.h"

#include "base/text/path.h"
#include "base/text/text.h"

#include <stdlib.h>

static int compare_base_names(const void *left, const void *right)
{
    return strcmp(path_base((*(const holdgate_file *const *)left)->name),
                  path_base((*(const holdgate_file *const *)right)->name));
}

struct places places_index(const holdgate_call *call, struct pool *pool, const char *folder)
{
    struct places places = {call, folder};
    for (size_t i = 0; i < call->artifacts->count; i++) {
        LIST_ADD(pool, &places, call->artifacts->items[i]);
    }
    LIST_SORT(&places, compare_base_names);
    return places;
}

static size_t first_named(const struct places *places, const char *base)
{
    size_t low = 0;
    for (size_t high = places->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(path_base(places->items[middle]->name), base) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

const holdgate_file *places_find(const struct places *places, const char *path)
{
    AUTO_POOL pool = {0};
    const char *whole = path_normalize(&pool, path_join(&pool, places->folder, path));
    const char *base = path_base(whole);
    /* "/a/b" for a/b in the program's folder, unless that is one of the oracle's own files. */
    const char *tail = path_is_within(whole, places->folder) ? whole + strlen(places->folder) : "";
    bool may_be_copy = *tail && !holdgate_find(places->call->files, tail + 1);
    const holdgate_file *found = NULL;
    size_t count = 0;
    for (size_t i = first_named(places, base);
         i < places->count && text_equal(path_base(places->items[i]->name), base); i++) {
        const holdgate_file *file = places->items[i];
        if (text_equal(file->path, whole) || (may_be_copy && text_equal(file->name, tail + 1))) {
            return file;
        }
        if (may_be_copy && text_ends_with(file->name, tail)) {
            found = file;
            count++;
        }
    }
    return count == 1 ? found : NULL;
}

const holdgate_file *places_find_in_trace(const struct places *places, const char *trace,
                                          uint64_t *out_line)
{
    for (const char *at = trace; *at; at += *at != '\0') {
        size_t length = strcspn(at, " \t\r\n(:");
        uint64_t line = at[length] == ':' ? strtoull(at + length + 1, NULL, 10) : 0;
        AUTO_POOL pool = {0};
        const holdgate_file *file =
            line > 0 ? places_find(places, pool_bytes(&pool, at, length)) : NULL;
        if (file) {
            *out_line = line;
            return file;
        }
        at += length;
    }
    return NULL;
}
