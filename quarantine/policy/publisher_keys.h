/* The policy's `destinations`. */
#pragma once

#include "quarantine/policy/keys.h"
#include "quarantine/policy/policy.h"

key_reader read_publishers; /* struct publishers */

/* Fails if a job would be given one of their secrets. */
bool publishers_check_secrets(struct reader *reader, const struct value *value,
                              const struct policy *policy);
