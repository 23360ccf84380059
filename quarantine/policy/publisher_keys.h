/* The policy's `destinations`. */
#pragma once

#include "quarantine/policy/keys.h"
#include "quarantine/policy/policy.h"

key_reader read_publishers; /* struct publishers */

/* s3://BUCKET or s3://BUCKET/PREFIX */
bool is_bucket_address(const char *text);

/* Fails if a job would be given one of their secrets. */
bool publishers_check_secrets(struct reader *reader, const struct value *value,
                              const struct policy *policy);
