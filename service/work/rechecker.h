/* Having released runs looked at again when their signatures or YARA rules have changed. */
#pragma once

#include "service/service.h"

/* Starts its thread, unless the settings turn it off. */
bool rechecker_start(struct service *service, struct error *err);
