/* Sending clerks on errands: for a request, through the queue, and round the store. */
#pragma once

#include "service/service.h"
#include "service/work/errand.h"

/* Waits for the clerk. The service fills in `store` and `signatures`. */
bool clerk_send(struct service *service, struct pool *pool, struct errand errand,
                const char **out_summary, struct error *err);

/* Starts the threads that work through the queue, and the one that tidies the store. */
bool clerks_start(struct service *service, struct error *err);
