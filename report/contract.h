/* The rules that a run was under, as data: those that `approve` shows in words. */
#pragma once

#include "quarantine/gate.h"

/* A new reference to an object. Each rule is null if the stored policy cannot be read. */
json_t *contract_encode(const struct gate *gate, const struct run *run);
