/* Running tasks in worker processes: for a request, from the queue, and for maintenance. */
#pragma once

#include "service/service.h"
#include "service/work/task.h"

/* In a worker of its own, which it waits for. The service fills in the task's folders. */
bool worker_run_task(struct service *service, struct pool *pool, struct task task,
                     const char **out_summary, struct error *err);

/* Starts the threads that work through the queue, and those of the upkeep. */
bool workers_start(struct service *service, struct error *err);
