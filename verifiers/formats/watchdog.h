/*
 * libarchive can go round for ever inside one call, on an ISO or xar whose records form a loop.
 * Nothing makes it return, so the process ends instead, which counts as UNKNOWN.
 */
#pragma once

/* Once in a process. If no thread can be had, the deadline of the whole check still applies. */
void watchdog_start(void);

/* Before each call, and whenever the call shows progress. For one thread only. */
void watchdog_arm(void);
void watchdog_disarm(void);
