/* What an RPM says of itself. It is a lead, two headers, and then the payload. */
#pragma once

#include "base/data/list.h"
#include "verifiers/content/source.h"

enum rpm_part {
    RPM_SIGNATURE,
    RPM_DESCRIPTION,
};

/* A header's offsets in the RPM. False if it, or the one before it, is corrupt. */
bool rpm_find_header(struct source rpm, enum rpm_part part, int64_t *out_start, int64_t *out_end);
/* Fills an empty buffer. False if it is no RPM, or is corrupt. */
bool rpm_read_header(struct source rpm, enum rpm_part part, struct buffer *out);

/* A tag's value, if there are `size` bytes of it; or NULL. A text ends with the buffer at last. */
const char *rpm_header_value(const struct buffer *header, uint32_t tag, size_t size);
/* The values of a tag that holds texts. They point into the header. */
struct texts rpm_header_texts(struct pool *pool, const struct buffer *header, uint32_t tag);
