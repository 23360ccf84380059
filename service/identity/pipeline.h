/* Admitting a pipeline by its CI's identity token. */
#pragma once

#include "service/http/exchange.h"

/* Holdgate's own tokens have no dot. */
bool pipeline_token_is(const char *bearer);
/* Fills in the exchange's caller, and its gate's, with the origin that the issuer vouches for. */
bool pipeline_token_admit(struct exchange *exchange, const char *bearer, struct error *err);
