#include "base/os/parallel.h"

#include "base/macros.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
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
    size_t thread;
    pthread_t id;
    bool has_thread;
};

int parallel_core_count(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

size_t parallel_thread_count(void)
{
    int cores = parallel_core_count();
    return (size_t)MIN(cores, MOST_THREADS);
}

static void *run(void *context)
{
    const struct runner *runner = context;
    struct work *work = runner->work;
    for (size_t i = 0; (i = atomic_fetch_add(&work->next, 1)) < work->count;) {
        work->task(work->context, runner->thread, i);
    }
    return NULL;
}

void parallel_for(size_t count, size_t thread_count, parallel_task *task, void *context)
{
    struct work work = {task, context, count};
    struct runner runners[MOST_THREADS] = {{&work}};
    for (size_t thread = 1; thread < MIN(MIN(thread_count, count), MOST_THREADS); thread++) {
        struct runner *runner = &runners[thread];
        *runner = (struct runner){&work, thread};
        runner->has_thread = pthread_create(&runner->id, NULL, run, runner) == 0;
    }
    run(&runners[0]);
    for (size_t thread = 1; thread < MOST_THREADS; thread++) {
        if (runners[thread].has_thread) {
            pthread_join(runners[thread].id, NULL);
        }
    }
}

static pthread_mutex_t background = PTHREAD_MUTEX_INITIALIZER;

struct launch {
    void *(*work)(void *context);
    void *context;
    sem_t *has_begun;
};

static void *begin_background(void *context)
{
    struct launch launch = *(struct launch *)context;
    sem_post(launch.has_begun);
    return launch.work(launch.context);
}

/*
 * It waits for the thread. A sandbox's init is a raw clone, and in that glibc's setgroups would
 * wait for ever for a thread that had been made but had not yet run.
 */
bool background_start(void *(*work)(void *context), void *context)
{
    sem_t has_begun;
    struct launch launch = {work, context, &has_begun};
    pthread_t thread;
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    sem_init(&has_begun, false, 0);
    int failure = pthread_create(&thread, NULL, begin_background, &launch);
    while (failure == 0 && sem_wait(&has_begun) != 0) {
    }
    sem_destroy(&has_begun);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = failure;
    return failure == 0 && pthread_detach(thread) == 0;
}

void background_lock(void)
{
    pthread_mutex_lock(&background);
}

void background_unlock(void)
{
    pthread_mutex_unlock(&background);
}
