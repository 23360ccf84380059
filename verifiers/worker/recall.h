/*
 * Sparing the engine the members that it found clean in an earlier run. Its scan is most of a
 * member's cost, and depends on neither name nor place. The walk and the other checks always run.
 */
#pragma once

#include "verifiers/worker/scanner.h"

/* For the pieces in the queue, before and after their scans. */
void recall_scans(struct scanner *scanner);
void remember_scans(struct scanner *scanner);
