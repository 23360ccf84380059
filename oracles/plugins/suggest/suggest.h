/* Each of these gives a shipped oracle's options for the call's subjects, or NULL if none fit. */
#pragma once

#include <holdgate/oracle.h>
#include <jansson.h>
#include <stdbool.h>

json_t *suggest_schema(const holdgate_call *call);
json_t *suggest_table(const holdgate_call *call);
