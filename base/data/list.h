/* Typed, growable arrays in a pool. A zeroed list is empty. */
#pragma once

#include "base/data/pool.h"

/* The members of a list: `struct numbers { LIST_OF(int); };` */
#define LIST_OF(type)        \
    __typeof__(type) *items; \
    size_t count;            \
    size_t capacity

/* Appends a value. Pointers into the list do not survive this. */
#define LIST_ADD(pool, list, ...)                                                                  \
    ((list)->items =                                                                               \
         list_grow(pool, (list)->items, (list)->count, &(list)->capacity, sizeof(*(list)->items)), \
     (list)->items[(list)->count] = (__VA_ARGS__), (void)(list)->count++)

#define LIST_LAST(list) (&(list)->items[(list)->count - 1])

/* Declares `item`, a pointer to each element in turn. */
// NOLINTBEGIN(bugprone-macro-parentheses): a declarator cannot be bracketed.
#define LIST_EACH(item, list) \
    for (__auto_type item = (list)->items; item && item < (list)->items + (list)->count; item++)
// NOLINTEND(bugprone-macro-parentheses)

/* Makes room for one more item. */
void *list_grow(struct pool *pool, void *items, size_t count, size_t *capacity, size_t item_size)
    __attribute__((returns_nonnull));

/* Any list, for code that knows only the size of its items. Reach it with memcpy. */
struct any_list {
    LIST_OF(char);
};

/* Appends a zeroed item to any list, and returns it. */
void *list_extend(struct pool *pool, void *list, size_t item_size) __attribute__((returns_nonnull));

/* qsort that accepts an empty list. */
#define LIST_SORT(list, compare) \
    list_sort((list)->items, (list)->count, sizeof(*(list)->items), compare)
void list_sort(void *items, size_t count, size_t item_size,
               int (*compare)(const void *, const void *));

struct texts {
    LIST_OF(const char *);
};

bool texts_have(const struct texts *texts, const char *text);
bool texts_equal(const struct texts *left, const struct texts *right);
void texts_add_once(struct pool *pool, struct texts *texts, const char *text);
void texts_sort(struct texts *texts);
char *texts_join(struct pool *pool, const struct texts *texts, const char *separator);
/* "a, b and 3 more", where there are more than `most`. */
char *texts_join_some(struct pool *pool, const struct texts *texts, size_t most);
/* The texts with NULL after them, as execve wants. */
char **texts_to_argv(struct pool *pool, const struct texts *texts);

struct pair {
    const char *key;
    const char *value;
};

/* Keys and values in the order in which they were first set. For a handful; see map.h. */
struct pairs {
    LIST_OF(struct pair);
};

const char *pairs_get(const struct pairs *pairs, const char *key);
void pairs_set(struct pool *pool, struct pairs *pairs, const char *key, const char *value);
/* KEY=VALUE texts with NULL after them, as execve wants. */
char **pairs_to_environ(struct pool *pool, const struct pairs *pairs);
