/* Walking two artifacts side by side. Each member is unpacked once at most. */
#pragma once

#include "verifiers/compare/lines.h"

struct compare_job {
    struct differ differ;
    const struct archive_limits *limits;
    struct piece_sink sink;
};

/* `change` is what the records tell. A side that is no file has an empty source. */
bool compare_artifacts(const struct compare_job *job, const struct change *change,
                       struct source before, struct source after, struct error *err);
