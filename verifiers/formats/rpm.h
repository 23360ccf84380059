/* What an RPM says of itself, outside its payload. */
#pragma once

#include "base/data/list.h"
#include "verifiers/content/source.h"

/* Fills an empty buffer. False if it is no RPM, or is corrupt. */
bool rpm_read_header(struct source source, struct buffer *out);
/* The values of a tag that holds texts. They point into the header. */
struct texts rpm_header_texts(struct pool *pool, const struct buffer *header, uint32_t tag);
