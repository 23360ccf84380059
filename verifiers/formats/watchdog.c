#include "verifiers/formats/watchdog.h"

#include "base/macros.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sysexits.h>
#include <time.h>
#include <unistd.h>

/* Of processor time, so that a busy machine does not count against an honest archive. */
enum {
    TIMEOUT_SECONDS = 5
};

static atomic_bool is_armed;
static atomic_bool has_moved;

static void *watch(UNUSED void *context)
{
    for (clock_t moved_at = clock();; sleep(1)) {
        if (atomic_exchange(&has_moved, false) || !is_armed) {
            moved_at = clock();
        } else if (clock() - moved_at > TIMEOUT_SECONDS * CLOCKS_PER_SEC) {
            fputs("libarchive is stuck in a malformed archive\n", stderr);
            _exit(EX_DATAERR);
        }
    }
}

void watchdog_start(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, watch, NULL) == 0) {
        pthread_detach(thread);
    }
}

void watchdog_arm(void)
{
    has_moved = true;
    is_armed = true;
}

void watchdog_disarm(void)
{
    is_armed = false;
}
