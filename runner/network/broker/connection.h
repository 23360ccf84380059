/*
 * Serving one connection from the job: one request, or one tunnel. The broker follows no redirect.
 * The job's own client does, by a new request, which is checked like any other.
 */
#pragma once

#include "runner/network/broker/accounts.h"

/* Gives up when `stop_fd` becomes readable. */
void connection_serve(struct accounts *accounts, int client_fd, int stop_fd);
