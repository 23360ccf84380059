/* The keys under `job`. Private to quarantine/policy. */
#pragma once

#include "quarantine/policy/keys.h"

extern const struct section job_section;
extern const struct section limits_section;
extern const struct section image_section;

key_reader read_plain_path; /* const char * */
