/* Which blobs an attempt's records name. Keeping, collecting and auditing all go by this list. */
#pragma once

#include "store/records/run.h"

struct reference {
    struct digest sha256;
    const char *role; /* such as "input" */
    const char *name;
    bool may_be_absent; /* a download for a job that has not run */
};

struct references {
    LIST_OF(struct reference);
};

/* After its expiry only the texts of its policies are left, since reviews go by them. */
struct references run_references(struct pool *pool, const struct run *run);
