/* Looking at runs, and at what they hold. */
#pragma once

#include "service/http/exchange.h"

/* How long a request waits for its turn at a helper process. */
#define TURN_TIMEOUT_MS (10 * SECOND_MS)

/* Replies with the run once there is nothing more to wait for, or at the deadline. */
bool reply_run_after(struct exchange *exchange, const char *name, struct wait_options wait,
                     struct error *err);
/* The same, with no reply. */
bool await_run(struct exchange *exchange, const char *name, struct wait_options wait,
               struct run *out, struct error *err);

#define LONGEST_WAIT_MS MINUTE_MS
