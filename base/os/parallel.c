#include "base/os/parallel.h"

#include "base/macros.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

struct work {
    parallel_task *task;
    void *context;
    size_t count;
    atomic_size_t next;
};

struct runner {
    struct work *work;
    size_t lane;
    pthread_t thread;
    bool has_thread;
};

int parallel_core_count(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

size_t parallel_lane_count(void)
{
    int cores = parallel_core_count();
    return (size_t)MIN(cores, MOST_LANES);
}

static void *run(void *context)
{
    const struct runner *runner = context;
    struct work *work = runner->work;
    for (size_t i = 0; (i = atomic_fetch_add(&work->next, 1)) < work->count;) {
        work->task(work->context, runner->lane, i);
    }
    return NULL;
}

void parallel_for(size_t count, size_t lane_count, parallel_task *task, void *context)
{
    struct work work = {task, context, count};
    struct runner runners[MOST_LANES] = {{&work}};
    for (size_t lane = 1; lane < MIN(MIN(lane_count, count), MOST_LANES); lane++) {
        struct runner *runner = &runners[lane];
        *runner = (struct runner){&work, lane};
        runner->has_thread = pthread_create(&runner->thread, NULL, run, runner) == 0;
    }
    run(&runners[0]);
    for (size_t lane = 1; lane < MOST_LANES; lane++) {
        if (runners[lane].has_thread) {
            pthread_join(runners[lane].thread, NULL);
        }
    }
}
