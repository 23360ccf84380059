/* Printing a job's output as it comes. */
#pragma once

#include "cli/operations.h"

/* Returns, with `run` up to date, once the job has ended or turns out to wait for somebody. */
bool follow_logs(const struct invocation *call, struct run *run, FILE *for_stdout,
                 struct error *err);
