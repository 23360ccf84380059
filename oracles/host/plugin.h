/* Loading a plugin and putting a question to it. Its constructors run here, so confine first. */
#pragma once

#include "oracles/host/call.h"

/* The result is in call->answer. */
void plugin_consult(const char *path, const struct question *question, struct call *call);
