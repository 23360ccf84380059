#include "store/shared/shared.h"

#include "store/blobs/s3/bucket.h"
#include "store/ledger/postgres/server.h"

bool shared_store_open(struct store *store, const struct store_address *address,
                       enum store_access access, struct error *err)
{
    return bucket_open(store, address, access, err) &&
           postgres_open(store->ledger, address, access, err) && bucket_bind(store, err);
}
