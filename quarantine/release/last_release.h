/* The run that a new one is compared with. */
#pragma once

#include "quarantine/gate.h"

/*
 * The newest earlier run, of a policy with the same name, that was released. ERROR_NOT_FOUND if
 * there is none, or a later round has rejected it.
 */
bool gate_last_released(const struct gate *gate, const struct run *run, struct run *out,
                        struct error *err);
