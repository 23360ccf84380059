/* What somebody typed or pasted to find runs by, taken apart once for any back end. */
#pragma once

#include "base/data/pool.h"

struct search {
    const char *text;   /* trimmed, and in lower case */
    const char *digest; /* all of one, or at least its first six digits; or NULL */
    const char *name;   /* the text after its last slash */
    bool is_label;      /* KEY=VALUE */
    bool is_whole_digest;
};

/* A line of sha256sum, in either of its forms, stands for its digest. */
struct search search_parse(struct pool *pool, const char *typed);
/* Only ASCII letters change, as with lower() of a column in either database. */
char *search_fold(struct pool *pool, const char *text);
