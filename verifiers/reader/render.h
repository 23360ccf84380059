/* Sending a file to Holdgate as inert text, a piece at a time. */
#pragma once

#include "base/os/channel.h"
#include "verifiers/archive/spool.h"
#include "verifiers/reader/protocol.h"

/* Sends every piece but the last, and completes the preview. */
bool render(const struct channel *channel, struct spool *spool, struct source file,
            const struct read_request *request, struct preview *preview, struct error *err);
/* The same for a PNG, JPEG, GIF or WebP, as a data: URL. ERROR_INPUT for anything else. */
bool render_picture(const struct channel *channel, struct spool *spool, struct source file,
                    const struct read_request *request, struct preview *preview, struct error *err);
