#include "verifiers/compare/pairing.h"

#include "base/text/path.h"
#include "base/text/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define VERSION_MARK '\1'
enum {
    SHORTEST_HASH = 7
};

struct candidate {
    const char *key;
    int64_t size;
    size_t index;
    const struct named *named; /* NULL once it is paired */
};

struct candidates {
    LIST_OF(struct candidate);
};

/* The length of the version at the start of a word, or 0. */
typedef size_t version_span(const char *word);

static size_t word_span(const char *text)
{
    size_t size = 0;
    while (isalnum((uint8_t)text[size])) {
        size++;
    }
    return size;
}

/* 4.18.2 */
static size_t dotted_span(const char *word)
{
    size_t first = strspn(word, DIGITS);
    size_t size = first;
    while (size > 0 && word[size] == '.' && isdigit((uint8_t)word[size + 1])) {
        size += 1 + strspn(word + size + 1, DIGITS);
    }
    return size > first ? size : 0;
}

static bool continues_version(const char *word)
{
    char text[16] = "";
    size_t size = word_span(word);
    memcpy(text, word, MIN(size, sizeof(text) - 1));
    bool has_digit = strcspn(text, DIGITS) < strlen(text);
    return has_digit || text_is_one_of(text, "alpha beta rc pre dev post next snapshot final dfsg");
}

/* Also v2, 1.0.0-rc.1, 7.88.1-10+deb12u5, 20240131 and a hash. */
static size_t loose_span(const char *word)
{
    size_t size = word_span(word);
    bool is_hash = size >= SHORTEST_HASH && strspn(word, DIGITS "abcdef") == size;
    if (!is_hash && !isdigit((uint8_t)word[word[0] == 'v'])) {
        return 0;
    }
    while (word[size] && strchr(".-+~", word[size]) && continues_version(word + size + 1)) {
        size += 1 + word_span(word + size + 1);
    }
    return size;
}

static char *mark_versions(struct pool *pool, const char *name, version_span *span)
{
    char *key = pool_text(pool, name);
    char *end = key;
    while (*name) {
        size_t version = span(name);
        size_t size = version ? version : MAX(word_span(name), 1);
        end = version ? mempcpy(end, &(char){VERSION_MARK}, 1) : mempcpy(end, name, size);
        name += size;
    }
    *end = '\0';
    return key;
}

const char *name_plain(const char *name)
{
    while (text_starts_with(name, "./")) {
        name += strlen("./");
    }
    return name;
}

bool name_is_compressed(const char *name)
{
    return text_is_one_of(path_extension(name), "gz bz2 xz zst");
}

const char *name_without_versions(struct pool *pool, const char *name)
{
    if (name_is_compressed(name)) {
        name = pool_bytes(pool, name, (size_t)(path_extension(name) - name) - 1);
    }
    return mark_versions(pool, name_plain(name), loose_span);
}

/* The stricter keys come first, so that a wheel for cp311 does not pair with one for cp312. */
enum pass {
    PASS_EXACT,
    PASS_DOTTED,
    PASS_LOOSE,
    PASS_COUNT,
};

static int compare_candidates(const void *left_pointer, const void *right_pointer)
{
    const struct candidate *left = left_pointer;
    const struct candidate *right = right_pointer;
    int order = strcmp(left->key, right->key);
    return order                       ? order
           : left->size != right->size ? (left->size < right->size ? -1 : 1)
                                       : (left->index < right->index ? -1 : 1);
}

static struct candidates candidates_of(struct pool *pool, const struct named_list *list,
                                       enum pass pass)
{
    struct candidates candidates = {0};
    LIST_EACH(named, list) {
        const char *name = name_plain(named->name);
        const char *key = pass == PASS_EXACT    ? name
                          : pass == PASS_DOTTED ? mark_versions(pool, name, dotted_span)
                                                : name_without_versions(pool, name);
        int64_t size = pass == PASS_EXACT ? 0 : MAX(named->size, 0);
        LIST_ADD(pool, &candidates, (struct candidate){key, size, candidates.count, named});
    }
    LIST_SORT(&candidates, compare_candidates);
    return candidates;
}

/* The candidates that share a key. */
struct group {
    struct candidate *next;
    size_t count;
};

static struct group group_at(const struct candidates *all, size_t start)
{
    size_t end = start;
    while (end < all->count && text_equal(all->items[end].key, all->items[start].key)) {
        end++;
    }
    return (struct group){all->items + start, end - start};
}

static void advance(struct group *group)
{
    *group = (struct group){group->next + 1, group->count - 1};
}

/* The side that has some to spare passes over those that fit worse than the next. */
static void skip_misfits(struct group *group, const struct group *other)
{
    int64_t size = other->next->size;
    while (group->count > other->count &&
           llabs(group->next[1].size - size) < llabs(group->next[0].size - size)) {
        advance(group);
    }
}

static void pair_groups(struct pool *pool, struct group old, struct group new, struct matches *out)
{
    for (; old.count > 0 && new.count > 0; advance(&old), advance(&new)) {
        skip_misfits(&old, &new);
        skip_misfits(&new, &old);
        LIST_ADD(pool, out, (struct match){old.next->named->item, new.next->named->item});
        old.next->named = new.next->named = NULL;
    }
}

static void pair_by_key(struct pool *pool, const struct candidates *old,
                        const struct candidates *new, struct matches *out)
{
    for (size_t i = 0, j = 0; i < old->count && j < new->count;) {
        int order = strcmp(old->items[i].key, new->items[j].key);
        struct group left = order <= 0 ? group_at(old, i) : (struct group){0};
        struct group right = order >= 0 ? group_at(new, j) : (struct group){0};
        pair_groups(pool, left, right, out);
        i += left.count;
        j += right.count;
    }
}

static struct named_list unpaired(struct pool *pool, const struct candidates *candidates)
{
    struct named_list list = {0};
    LIST_EACH(candidate, candidates) {
        if (candidate->named) {
            LIST_ADD(pool, &list, *candidate->named);
        }
    }
    return list;
}

struct matches pair_names(struct pool *pool, const struct named_list *before,
                          const struct named_list *after)
{
    AUTO_POOL scratch = {0};
    struct matches matches = {0};
    struct named_list old_left = *before;
    struct named_list new_left = *after;
    for (enum pass pass = 0; pass < PASS_COUNT; pass++) {
        struct candidates old = candidates_of(&scratch, &old_left, pass);
        struct candidates new = candidates_of(&scratch, &new_left, pass);
        pair_by_key(pool, &old, &new, &matches);
        old_left = unpaired(&scratch, &old);
        new_left = unpaired(&scratch, &new);
    }
    LIST_EACH(named, &new_left) {
        LIST_ADD(pool, &matches, (struct match){.after = named->item});
    }
    LIST_EACH(named, &old_left) {
        LIST_ADD(pool, &matches, (struct match){.before = named->item});
    }
    return matches;
}
