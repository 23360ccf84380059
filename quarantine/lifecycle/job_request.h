/* The part of a request that only a job has: its command, and what the caller may vary. */
#pragma once

#include "quarantine/verify/evaluation.h"

/* Once the request has its inputs. */
bool job_request_freeze(struct evaluation *evaluation, const struct order *order,
                        struct error *err);
/* For a job that needs approval, notes the digest of the program that its command finds now. */
void job_request_bind_program(struct evaluation *evaluation);
