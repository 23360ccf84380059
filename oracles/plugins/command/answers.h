/* Answers in Holdgate's own form: JSON objects with a "verdict" that begin a line of the output. */
#pragma once

#include "process.h"

/*
 * Reports their findings, and returns the worst verdict, which is PASS if there is no answer. An
 * unreadable one may have been a FAIL, so it is no PASS.
 */
holdgate_verdict answers_relay(const holdgate_call *call, const struct output *output);
