/* What a check says of how much of a file it saw. Without an account there is no PASS. */
#pragma once

#include "base/data/pool.h"
#include "base/rules.h"

/* From the worst to the best. A file's account is the worst of its own and its members'. */
enum account {
    ACCOUNT_NONE,
    ACCOUNT_NOT_READ,   /* it holds files or code that were not opened, or the check did not end */
    ACCOUNT_BYTES_ONLY, /* it encodes data that was not decoded */
    ACCOUNT_READ,
    ACCOUNT_DOES_NOT_APPLY,
    ACCOUNT_COUNT,
};

struct accounts {
    enum account of[VERIFIER_COUNT];
};

/* Between processes they travel as one digit for each family. Whatever is amiss reads as none. */
const char *accounts_format(struct pool *pool, const struct accounts *accounts);
enum account accounts_find(const char *text, size_t family);

/* The best account that the rule leaves its file: ACCOUNT_READ unless it tells of a gap. */
enum account account_left_by(const struct rule *rule);
