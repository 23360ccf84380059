/* A run's files as seen from the current folder, which in a pipeline is the repository's root. */
#pragma once

#include "base/data/map.h"
#include "report/formats/formats.h"

struct checkout {
    struct pool *pool;
    const char *anchor;   /* the file that stands for the run as a whole */
    struct map files;     /* the paths of those that were given singly, by their names */
    struct texts folders; /* that were given */
};

struct checkout checkout_of(const struct report_subject *subject);
/* Where an artifact lies. One that did not come from under the current folder keeps its name. */
const char *checkout_find(const struct checkout *checkout, const char *name);
