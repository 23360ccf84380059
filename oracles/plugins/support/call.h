/* What most checks do with a call: open a file, hold a count to its range, record evidence. */
#pragma once

#include "support/memory.h"

#include <holdgate/oracle.h>

struct count_range {
    uint64_t min;
    uint64_t max;
};

/* Fails a file that has too few or too many `things`, which is also the finding's rule. */
void call_check_count(const holdgate_call *call, const holdgate_file *file, const char *things,
                      uint64_t count, struct count_range range);

/* Records evidence, under the file's name too if the call is about several. */
void call_note(const holdgate_call *call, const holdgate_file *file, const char *key,
               const char *format, ...) PRINTF_LIKE(4, 5);

/* A descriptor, or -1 after an UNKNOWN finding. */
int call_open(const holdgate_call *call, const holdgate_file *file);
void close_descriptor(const int *fd);
