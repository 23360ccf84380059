/* Paths that go into archives, as findings print them: bundle.tar.gz!/inner.zip!/a.txt */
#pragma once

#include "base/data/list.h"
#include "base/error.h"

struct path_step {
    size_t index;     /* among the names */
    size_t namesakes; /* earlier names that are the same */
    const char *rest; /* the path inside it, or NULL */
};

/*
 * Takes the longest of `names` that is all of `path`, or precedes a "!/" in it. A "./" in front
 * makes no difference. The error, which offers the nearest name, says that `holder` lacks it.
 */
bool member_path_step(const struct texts *names, const char *path, const char *holder,
                      struct path_step *out, struct error *err);
