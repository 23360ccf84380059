/* libmicrohttpd, with a thread for each connection, and the way of a request through it. */
#pragma once

#include "service/service.h"

struct server;

bool server_start(struct service *service, struct server **out, struct error *err);
/* To be called every so often. */
void server_drop_laggards(struct server *server);
