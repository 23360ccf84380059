/* Saying so when a file encodes data that no check gets to see decoded. */
#pragma once

#include "verifiers/content/sample.h"

enum account undecoded_check(struct sample *sample);
