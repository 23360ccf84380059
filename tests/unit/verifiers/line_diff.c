#include "verifiers/compare/line_diff.h"

#include "tests/unit/harness.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    const char *before;
    const char *after;
    const char *hunks;
} examples[] = {
    {"", "", ""},
    {"a\nb\n", "a\nb\n", ""},
    {"", "a\n", "@@ -0,0 +1,1 @@\n+a\n"},
    {"a\n", "", "@@ -1,1 +0,0 @@\n-a\n"},
    {"a\n", "a", "@@ -1,1 +1,1 @@\n-a\n+a\n\\ No newline at end of file\n"},
    {"1\n2\n3\n4\na\n5\n6\n7\n8\n", "1\n2\n3\n4\nb\n5\n6\n7\n8\n",
     "@@ -2,7 +2,7 @@\n 2\n 3\n 4\n-a\n+b\n 5\n 6\n 7\n"},
    {"a\n1\n2\n3\n4\n5\n6\n", "1\n2\n3\n4\n5\n6\nb\n",
     "@@ -1,7 +1,7 @@\n-a\n 1\n 2\n 3\n 4\n 5\n 6\n+b\n"},
    {"a\n1\n2\n3\n4\n5\n6\n7\n", "1\n2\n3\n4\n5\n6\n7\nb\n",
     "@@ -1,4 +1,3 @@\n-a\n 1\n 2\n 3\n@@ -6,3 +5,4 @@\n 5\n 6\n 7\n+b\n"},
};

TEST_ROWS(line_diff_writes_unified_hunks, COUNT_OF(examples))
{
    AUTO_BUFFER hunks = {0};
    line_diff(examples[_i].before, examples[_i].after, &hunks);
    ck_assert_str_eq(buffer_text(&hunks), examples[_i].hunks);
}

enum {
    LINE_SIZE = 2, /* a letter and a newline */
    MOST_SHORT_LINES = 40,
};

static void add_random_lines(struct buffer *text, size_t count, unsigned *seed)
{
    for (size_t i = 0; i < count; i++) {
        buffer_format(text, "%c\n", 'a' + rand_r(seed) % 3);
    }
}

/* Checks that the diff turns one text into the other, and returns its number of edits. */
static size_t count_edits(const struct buffer *before, const struct buffer *after)
{
    AUTO_BUFFER hunks = {0};
    AUTO_BUFFER patched = {0};
    const char *old = buffer_text(before);
    size_t at = 0;
    size_t edits = 0;
    bool fits = true;
    line_diff(old, buffer_text(after), &hunks);
    for (const char *line = buffer_text(&hunks); *line; line = strchr(line, '\n') + 1) {
        if (line[0] == '@') {
            size_t start = (MAX(strtoul(line + strlen("@@ -"), NULL, 10), 1) - 1) * LINE_SIZE;
            buffer_add(&patched, old + at, start - at);
            at = start;
            continue;
        }
        if (line[0] != '+') {
            fits &= old[at] == line[1];
            at += LINE_SIZE;
        }
        buffer_add(&patched, line + 1, line[0] == '-' ? 0 : LINE_SIZE);
        edits += line[0] != ' ';
    }
    buffer_add_text(&patched, old + at);
    ck_assert(fits && strcmp(buffer_text(&patched), buffer_text(after)) == 0);
    return edits;
}

static size_t fewest_edits(const struct buffer *before, const struct buffer *after)
{
    size_t cost[MOST_SHORT_LINES + 1][MOST_SHORT_LINES + 1] = {0};
    size_t rows = before->size / LINE_SIZE;
    size_t columns = after->size / LINE_SIZE;
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
            } else if (before->bytes[(i - 1) * LINE_SIZE] == after->bytes[(j - 1) * LINE_SIZE]) {
                cost[i][j] = cost[i - 1][j - 1];
            } else {
                cost[i][j] = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            }
        }
    }
    return cost[rows][columns];
}

TEST(line_diff_is_true_and_shortest)
{
    unsigned seed = 1;
    for (size_t i = 0; i < 2 * MOST_SHORT_LINES * MOST_SHORT_LINES; i++) {
        AUTO_BUFFER before = {0};
        AUTO_BUFFER after = {0};
        add_random_lines(&before, i % MOST_SHORT_LINES, &seed);
        add_random_lines(&after, i / MOST_SHORT_LINES % MOST_SHORT_LINES, &seed);
        ck_assert_uint_eq(count_edits(&before, &after), fewest_edits(&before, &after));
    }
}

TEST(line_diff_stays_true_when_the_search_gives_up)
{
    unsigned seed = 1;
    AUTO_BUFFER before = {0};
    AUTO_BUFFER after = {0};
    add_random_lines(&before, 100000, &seed);
    add_random_lines(&after, 100000, &seed);
    ck_assert_uint_gt(count_edits(&before, &after), 0);
}

TEST(line_diff_is_sharp_again_after_a_large_change)
{
    AUTO_BUFFER before = {0};
    AUTO_BUFFER after = {0};
    for (unsigned side = 0; side < 2; side++) {
        struct buffer *text = side ? &after : &before;
        add_random_lines(text, 10000, &(unsigned){1 + side});
        add_random_lines(text, 100000, &(unsigned){3});
        add_random_lines(text, 20, &(unsigned){4 + side});
    }
    ck_assert_uint_lt(count_edits(&before, &after), 20000);
}
