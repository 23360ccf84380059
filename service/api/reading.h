/* Looking at runs, and at what they hold. */
#pragma once

#include "service/http/exchange.h"

/* Replies with the run once there is nothing more to wait for, or at the deadline. */
bool reply_run_after(struct exchange *exchange, const char *name, struct wait_options wait,
                     struct error *err);
