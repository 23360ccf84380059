/* Private keys that are no secret, since their projects hand them to everyone. */
#pragma once

#include "base/data/digest.h"

/* Who publishes the key with this digest, as the excuse of a `struct secret`; or NULL. */
const char *published_excuse(const struct digest *digest);
