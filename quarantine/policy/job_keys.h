/* The keys under `job`. Private to quarantine/policy. */
#pragma once

#include "quarantine/policy/keys.h"

extern const struct section job_section;
extern const struct section limits_section;
