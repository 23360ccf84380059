/* The strings of a Parquet page, each on a line of its own. */
#pragma once

#include "verifiers/parts/part.h"

/* `page` may begin with levels. False if it does not hold what the encoding says. */
bool parquet_write_strings(struct parts *parts, int64_t encoding, const struct buffer *page);
