/* holdgate-policy(5), from the descriptions in the policy's JSON Schema. */
#pragma once

#include "base/data/buffer.h"
#include "base/data/codec.h"

/* All of the page but its title. */
void policy_page_write(struct buffer *out, json_t *schema);
