/* Spreading tasks over the cores, with threads that are gone again when the call returns. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
    MOST_THREADS = 8
};

/* Those that this process may use. */
int parallel_core_count(void);
/* One for each of them, up to MOST_THREADS. */
size_t parallel_thread_count(void);

typedef void parallel_task(void *context, size_t thread, size_t index);

/*
 * Calls `task` with each index under `count`, beginning them in order. A thread does one at a time.
 * Thread 0 is the caller's thread, which does the share of any that cannot be started.
 */
void parallel_for(size_t count, size_t thread_count, parallel_task *task, void *context);

/* Starts a thread that takes no signals, and lasts as long as the process. Fails through errno. */
bool background_start(void *(*work)(void *context), void *context);
/*
 * In a process that runs jobs, such a thread works only under this lock, and clone is called under
 * it too. Unlike fork, clone would leave the child with whatever locks of libc the thread held.
 */
void background_lock(void);
void background_unlock(void);
