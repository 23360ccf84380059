/* The run that a new one is compared with. */
#pragma once

#include "quarantine/gate.h"

/* The newest earlier run, of a policy with the same name, that was released; or ERROR_NOT_FOUND. */
bool gate_last_released(const struct gate *gate, const struct run *run, struct run *out,
                        struct error *err);
