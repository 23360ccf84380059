/* What holdgate-unpack is asked. */
#pragma once

#include "base/data/codec.h"

/* Sent with the tarball's descriptor. The answer is a helper_report. */
struct unpack_request {
    const char *folder; /* empty */
    int64_t max_entries;
    int64_t max_bytes;
};

extern const struct codec unpack_request_codec;
