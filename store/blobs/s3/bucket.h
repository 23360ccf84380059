/*
 * Blobs in S3. Private to store/.
 *
 * An object is named DIGEST.TIME.RANDOM, and the ledger's table `objects` says which one holds a
 * blob. A name is never given twice, so a collector that is frozen for any length of time cannot
 * delete bytes that have come again since. The node's folder has a cache of those that it has used.
 */
#pragma once

#include "store/blobs/place.h"

bool bucket_open(struct store *store, const struct store_address *address, enum store_access access,
                 struct error *err);
/* Once the ledger is open. The first node tells it the bucket, and every other must agree. */
bool bucket_bind(const struct store *store, struct error *err);

/* As blobs_sync and blobs_keep, for the blobs of an embedded store. */
bool bucket_upload_from(const struct store *store, const struct store *source, struct pool *pool,
                        struct sized_blobs *blobs, struct error *err);
bool bucket_record(const struct store *store, const struct sized_blobs *blobs, struct error *err);
