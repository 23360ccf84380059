/* Myers's greedy search, over only those lines that both texts have. */
#include "verifiers/compare/line_diff.h"

#include "base/data/list.h"
#include "base/data/map.h"

#include <string.h>

enum {
    CONTEXT_LINES = 3,
    MOST_EDITS = 2000, /* the search keeps half the square of this many numbers */
    MOST_COMPARISONS = 50 * 1000 * 1000,
};

/* One for each distinct line, so that lines compare by address. */
struct distinct_line {
    const char *text;
    size_t size; /* with its newline */
    bool is_in[2];
};

struct line {
    const struct distinct_line *distinct_line;
    bool is_kept;
};

struct lines {
    struct line *items;
    size_t count;
};

struct candidates {
    LIST_OF(struct line *);
};

struct search {
    struct candidates old;
    struct candidates new;
    /* reach[edits][i]: the furthest old line after i removals and edits - i additions. */
    size_t *reach[MOST_EDITS + 1];
    size_t comparisons;
};

/* A place in both texts. */
struct place {
    size_t old;
    size_t new;
};

/* What follows the last newline counts as one, even if it is nothing. */
static size_t count_lines(const char *text)
{
    size_t count = 1;
    for (; *text; text++) {
        count += *text == '\n';
    }
    return count;
}

static struct lines split(struct pool *pool, struct map *wordings, const char *text, size_t side)
{
    struct lines lines = {pool_array(pool, count_lines(text), sizeof(struct line))};
    for (size_t size = 0; *text; text += size) {
        const char *end = strchrnul(text, '\n');
        size = (size_t)(end - text) + (*end == '\n');
        struct distinct_line *distinct_line = map_get_bytes(wordings, text, size);
        if (!distinct_line) {
            distinct_line = POOL_NEW(pool, struct distinct_line);
            *distinct_line = (struct distinct_line){text, size};
            map_put_bytes(pool, wordings, text, size, distinct_line);
        }
        distinct_line->is_in[side] = true;
        lines.items[lines.count++].distinct_line = distinct_line;
    }
    return lines;
}

static bool keep_if_same(struct line *old, struct line *new)
{
    if (old->distinct_line != new->distinct_line) {
        return false;
    }
    old->is_kept = new->is_kept = true;
    return true;
}

static void keep_common_ends(const struct lines *old, const struct lines *new)
{
    size_t shorter = MIN(old->count, new->count);
    size_t head = 0;
    while (head < shorter && keep_if_same(&old->items[head], &new->items[head])) {
        head++;
    }
    size_t tail = 1;
    while (head + tail <= shorter &&
           keep_if_same(&old->items[old->count - tail], &new->items[new->count - tail])) {
        tail++;
    }
}

static struct candidates candidates_of(struct pool *pool, const struct lines *lines)
{
    struct candidates candidates = {0};
    LIST_EACH(line, lines) {
        if (!line->is_kept && line->distinct_line->is_in[0] && line->distinct_line->is_in[1]) {
            LIST_ADD(pool, &candidates, line);
        }
    }
    return candidates;
}

static bool comes_by_removal(const struct search *search, size_t edits, size_t removals)
{
    const size_t *earlier = search->reach[edits - 1];
    return removals == edits || (removals > 0 && earlier[removals - 1] >= earlier[removals]);
}

/* Where the best path with these edits stands right after the last of them. */
static struct place after_edit(const struct search *search, size_t edits, size_t removals)
{
    if (edits == 0) {
        return (struct place){0};
    }
    const size_t *earlier = search->reach[edits - 1];
    size_t old =
        comes_by_removal(search, edits, removals) ? earlier[removals - 1] + 1 : earlier[removals];
    return (struct place){old, old + edits - 2 * removals};
}

static void keep_path(const struct search *search, size_t edits, size_t removals)
{
    for (;; edits--) {
        struct place at = after_edit(search, edits, removals);
        while (at.old < search->reach[edits][removals]) {
            keep_if_same(search->old.items[at.old++], search->new.items[at.new ++]);
        }
        if (edits == 0) {
            return;
        }
        removals -= comes_by_removal(search, edits, removals);
    }
}

static struct place end_of_path(const struct search *search, size_t edits, size_t removals)
{
    size_t old = search->reach[edits][removals];
    return (struct place){old, old + edits - 2 * removals};
}

/* Whether the search is over: a path got through both texts and is kept, or time is up. */
static bool extend_paths(struct search *search, size_t edits)
{
    for (size_t removals = 0; removals <= edits; removals++) {
        struct place at = after_edit(search, edits, removals);
        while (at.old < search->old.count && at.new < search->new.count &&
               search->old.items[at.old]->distinct_line ==
                   search->new.items[at.new]->distinct_line) {
            at = (struct place){at.old + 1, at.new + 1};
            search->comparisons++;
        }
        search->reach[edits][removals] = at.old;
        if (at.old >= search->old.count && at.new >= search->new.count) {
            keep_path(search, edits, removals);
            return true;
        }
        if (++search->comparisons > MOST_COMPARISONS) {
            return true;
        }
    }
    return false;
}

/* Settles for the path that got furthest, so that a large change leaves the later ones sharp. */
static void restart_from_furthest(struct search *search)
{
    size_t best = 0;
    struct place furthest = {0};
    for (size_t removals = 0; removals <= MOST_EDITS; removals++) {
        struct place end = end_of_path(search, MOST_EDITS, removals);
        end = (struct place){MIN(end.old, search->old.count), MIN(end.new, search->new.count)};
        if (end.old + end.new > furthest.old + furthest.new) {
            best = removals;
            furthest = end;
        }
    }
    keep_path(search, MOST_EDITS, best);
    search->old =
        (struct candidates){search->old.items + furthest.old, search->old.count - furthest.old};
    search->new =
        (struct candidates){search->new.items + furthest.new, search->new.count - furthest.new};
}

static void keep_longest_match(struct pool *pool, struct search *search)
{
    for (size_t edits = 0; search->old.count > 0 && search->new.count > 0;
         edits = (edits + 1) % (MOST_EDITS + 1)) {
        if (!search->reach[edits]) {
            search->reach[edits] = pool_array(pool, edits + 1, sizeof(size_t));
        }
        if (extend_paths(search, edits)) {
            return;
        }
        if (edits == MOST_EDITS) {
            restart_from_furthest(search);
        }
    }
}

static bool is_changed(const struct lines *lines, size_t at)
{
    return at < lines->count && !lines->items[at].is_kept;
}

/* Moves past unchanged lines, and returns how many there were. */
static size_t skip_kept(const struct lines *old, const struct lines *new, struct place *at)
{
    size_t count = 0;
    for (; at->old < old->count && !is_changed(old, at->old) && !is_changed(new, at->new);
         count++) {
        *at = (struct place){at->old + 1, at->new + 1};
    }
    return count;
}

static bool is_at_change(const struct lines *old, const struct lines *new, struct place at)
{
    return is_changed(old, at.old) || is_changed(new, at.new);
}

/* Changes share a hunk while their contexts touch. */
static struct place end_of_hunk(const struct lines *old, const struct lines *new, struct place at)
{
    size_t gap = 0;
    while (gap <= 2 * CONTEXT_LINES && is_at_change(old, new, at)) {
        at.old += is_changed(old, at.old);
        at.new += is_changed(new, at.new);
        gap = skip_kept(old, new, &at);
    }
    size_t excess = gap - MIN(gap, CONTEXT_LINES);
    return (struct place){at.old - excess, at.new - excess};
}

static void write_line(char sign, const struct line *line, struct buffer *out)
{
    const struct distinct_line *distinct_line = line->distinct_line;
    buffer_add_char(out, sign);
    buffer_add(out, distinct_line->text, distinct_line->size);
    if (distinct_line->text[distinct_line->size - 1] != '\n') {
        buffer_add_text(out, "\n\\ No newline at end of file\n");
    }
}

static void write_hunk(const struct lines *old, const struct lines *new, struct place at,
                       struct place end, struct buffer *out)
{
    buffer_format(out, "@@ -%zu,%zu +%zu,%zu @@\n", at.old + (end.old > at.old), end.old - at.old,
                  at.new + (end.new > at.new), end.new - at.new);
    while (at.old < end.old || at.new < end.new) {
        if (is_changed(old, at.old)) {
            write_line('-', &old->items[at.old++], out);
        } else if (is_changed(new, at.new)) {
            write_line('+', &new->items[at.new ++], out);
        } else {
            write_line(' ', &old->items[at.old++], out);
            at.new ++;
        }
    }
}

static void write_hunks(const struct lines *old, const struct lines *new, struct buffer *out)
{
    for (struct place at = {0};;) {
        size_t gap = skip_kept(old, new, &at);
        if (!is_at_change(old, new, at)) {
            return;
        }
        size_t context = MIN(gap, CONTEXT_LINES);
        struct place start = {at.old - context, at.new - context};
        at = end_of_hunk(old, new, at);
        write_hunk(old, new, start, at, out);
    }
}

void line_diff(const char *before, const char *after, struct buffer *out)
{
    AUTO_POOL pool = {0};
    struct map wordings = {0};
    struct lines old = split(&pool, &wordings, before, 0);
    struct lines new = split(&pool, &wordings, after, 1);
    keep_common_ends(&old, &new);
    struct search search = {candidates_of(&pool, &old), candidates_of(&pool, &new)};
    keep_longest_match(&pool, &search);
    write_hunks(&old, &new, out);
}
