#include "base/data/list.h"

#include "base/data/buffer.h"

#include <stdlib.h>
#include <string.h>

void *list_grow(struct pool *pool, void *items, size_t count, size_t *capacity, size_t item_size)
{
    if (count < *capacity) {
        return items;
    }
    *capacity = count + count / 2 + 4;
    return pool_resize(pool, items, *capacity, item_size);
}

void *list_extend(struct pool *pool, void *list, size_t item_size)
{
    struct any_list any;
    memcpy(&any, list, sizeof(any));
    any.items = list_grow(pool, any.items, any.count, &any.capacity, item_size);
    char *item = any.items + item_size * any.count++;
    memcpy(list, &any, sizeof(any));
    return memset(item, 0, item_size);
}

void list_sort(void *items, size_t count, size_t item_size,
               int (*compare)(const void *, const void *))
{
    if (count > 1) {
        qsort(items, count, item_size, compare);
    }
}

bool texts_have(const struct texts *texts, const char *text)
{
    LIST_EACH(item, texts) {
        if (strcmp(*item, text) == 0) {
            return true;
        }
    }
    return false;
}

bool texts_equal(const struct texts *left, const struct texts *right)
{
    bool is_equal = left->count == right->count;
    for (size_t i = 0; is_equal && i < left->count; i++) {
        is_equal = strcmp(left->items[i], right->items[i]) == 0;
    }
    return is_equal;
}

void texts_add_once(struct pool *pool, struct texts *texts, const char *text)
{
    if (!texts_have(texts, text)) {
        LIST_ADD(pool, texts, text);
    }
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

void texts_sort(struct texts *texts)
{
    LIST_SORT(texts, compare_texts);
}

char *texts_join(struct pool *pool, const struct texts *texts, const char *separator)
{
    AUTO_BUFFER joined = {0};
    LIST_EACH(item, texts) {
        buffer_format(&joined, "%s%s", item == texts->items ? "" : separator, *item);
    }
    return pool_text(pool, buffer_text(&joined));
}

char **texts_to_argv(struct pool *pool, const struct texts *texts)
{
    char **argv = pool_array(pool, texts->count + 1, sizeof(*argv));
    for (size_t i = 0; i < texts->count; i++) {
        argv[i] = pool_text(pool, texts->items[i]);
    }
    return argv;
}

static struct pair *pairs_find(const struct pairs *pairs, const char *key)
{
    LIST_EACH(pair, pairs) {
        if (strcmp(pair->key, key) == 0) {
            return pair;
        }
    }
    return NULL;
}

const char *pairs_get(const struct pairs *pairs, const char *key)
{
    const struct pair *pair = pairs_find(pairs, key);
    return pair ? pair->value : NULL;
}

void pairs_set(struct pool *pool, struct pairs *pairs, const char *key, const char *value)
{
    struct pair *pair = pairs_find(pairs, key);
    if (pair) {
        pair->value = value;
    } else {
        LIST_ADD(pool, pairs, (struct pair){key, value});
    }
}

char **pairs_to_environ(struct pool *pool, const struct pairs *pairs)
{
    char **variables = pool_array(pool, pairs->count + 1, sizeof(*variables));
    for (size_t i = 0; i < pairs->count; i++) {
        variables[i] = pool_format(pool, "%s=%s", pairs->items[i].key, pairs->items[i].value);
    }
    return variables;
}

char *texts_join_some(struct pool *pool, const struct texts *texts, size_t most)
{
    char *named = texts_join(pool, &(struct texts){texts->items, MIN(texts->count, most)}, ", ");
    return texts->count > most ? pool_format(pool, "%s and %zu more", named, texts->count - most)
                               : named;
}
