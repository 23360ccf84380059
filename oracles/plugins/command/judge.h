/* The verdict on a program that has ended. */
#pragma once

#include "process.h"
#include "settings.h"

/* Of one document. jansson's tree takes many times as much memory. */
#define LARGEST_RESULTS ((size_t)64 * 1024 * 1024)

/* Reports the findings too. */
holdgate_verdict judge_process(const holdgate_call *call, const struct settings *settings,
                               struct process *process);
