/* A request whose body is a run's files. They go to the store's staging as they arrive. */
#pragma once

#include "service/http/exchange.h"

bool upload_add(struct exchange *exchange, const char *bytes, size_t size, struct error *err);
/* Drops whatever has not been accepted. An exchange with no upload is fine. */
void upload_close(struct exchange *exchange);
