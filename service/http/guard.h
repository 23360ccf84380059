/* What stands between a request and its handler: its host, origin, route, token, role and query. */
#pragma once

#include "service/http/exchange.h"

/* Fills in the exchange's route, operand, caller and gate. */
bool guard_admit(struct exchange *exchange, struct error *err);
/* For a request that has taken so long that its token may have ended meanwhile. */
bool guard_readmit(struct exchange *exchange, struct error *err);

/* Cookies do not tell ports apart, so the name does. */
const char *session_cookie_name(struct exchange *exchange);
