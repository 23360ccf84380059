/* Small files of a release, inside the reply that reports it. */
#pragma once

#include "quarantine/gate.h"

/* A new reference. Those that do not fit are listed without their content. */
bool inline_files(const struct gate *gate, const struct run *run, json_t **out, struct error *err);
