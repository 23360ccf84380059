/* Which files have a view, and sending it. */
#pragma once

#include "base/os/channel.h"
#include "verifiers/reader/descent.h"

/* Names the view of what `descend` found in the preview, and says whether `form` uses it. */
bool views_choose(struct descent *descent, enum read_form form);

/* Sends every piece but the last, and completes the preview. */
bool views_render(const struct channel *channel, struct descent *descent,
                  const struct read_request *request, struct error *err);
