/* Which known word a mistyped one was meant to be. */
#include "base/text/text.h"

#include <string.h>

enum {
    LONGEST_COMPARED = 40
};

size_t text_distance(const char *left, const char *right)
{
    size_t rows = strnlen(left, LONGEST_COMPARED);
    size_t columns = strnlen(right, LONGEST_COMPARED);
    size_t cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1] = {0};
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t best = i + j;
            if (i > 0 && j > 0) {
                best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
                best = MIN(best, cost[i - 1][j - 1] + (left[i - 1] != right[j - 1]));
            }
            if (i > 1 && j > 1 && left[i - 1] == right[j - 2] && left[i - 2] == right[j - 1]) {
                best = MIN(best, cost[i - 2][j - 2] + 1);
            }
            cost[i][j] = best;
        }
    }
    return cost[rows][columns];
}

const char *text_nearest(const char *word, const struct texts *candidates)
{
    const char *nearest = NULL;
    size_t nearest_distance = strlen(word) / 2 + 1;
    LIST_EACH(candidate, candidates) {
        size_t distance = text_distance(word, *candidate);
        if (distance < nearest_distance) {
            nearest = *candidate;
            nearest_distance = distance;
        }
    }
    return nearest;
}

bool unknown_word(const char *what, const char *word, const struct texts *known, struct error *err)
{
    const char *nearest = text_nearest(word, known);
    if (nearest) {
        return error_set(err, ERROR_USAGE, "there is no %s \"%s\" (did you mean \"%s\"?)", what,
                         word, nearest);
    }
    return error_set(err, ERROR_USAGE, "there is no %s \"%s\"", what, word);
}

bool choose_word(const char *what, const char *word, const char *const *names, int *out,
                 struct error *err)
{
    AUTO_POOL pool = {0};
    struct texts known = {(const char **)names};
    for (; names[known.count]; known.count++) {
        if (!word || text_equal(word, names[known.count])) {
            *out = (int)known.count;
            return true;
        }
    }
    unknown_word(what, word, &known, err);
    return error_advise(err, "choose from %s", texts_join(&pool, &known, ", "));
}
