/* Posting every change of state, signed as Standard Webhooks are: in order, and at least once. */
#pragma once

#include "service/service.h"

struct webhook;

/* Does nothing if the operator has not asked for one. */
bool webhook_start(struct service *service, struct webhook **out, struct error *err);
/* Leaves the posting to another node at once, unless a slow post is under way. Takes NULL. */
void webhook_stop(struct webhook *webhook);
