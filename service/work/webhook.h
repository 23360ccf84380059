/* Posting every change of state, signed as Standard Webhooks are: in order, and at least once. */
#pragma once

#include "service/service.h"

/* Does nothing if the operator has not asked for one. */
bool webhook_start(struct service *service, struct error *err);
