/* Moving a run's files to a service, and back. Both ways they are staged here first. */
#pragma once

#include "cli/client/client.h"
#include "quarantine/gate.h"
#include "store/blobs/blobs.h"

/* Takes the order's paths and inputs in, and makes `call` the upload. It needs `blobs` until it is
 * made. */
bool transfer_pack(const struct client *client, const struct gate *gate, const struct blobs *blobs,
                   const struct order *order, struct call *call, struct error *err);

/* Stages the files of a run that has been released, each checked against its digest. */
bool transfer_fetch(struct client *client, const struct blobs *blobs, const struct run *run,
                    struct error *err);
