/*
 * Signatures load on one core. On another, a worker without them can look for a Windows program,
 * which would have them loaded a second time. It only saves time: what it misses, the scan meets.
 */
#pragma once

#include "verifiers/client/inspector.h"

/* Gives up as soon as the worker that `loading` waits for is ready. */
bool scout_meets_windows(const struct loader_link *loading, const struct workspace *workspace,
                         const struct inspection_order *order);
