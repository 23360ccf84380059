/* A store on PostgreSQL and S3. Private to store/, and only in the programs that link it. */
#pragma once

#include "store/store.h"

/* Gives a store whose folder is open its ledger and its bucket. */
bool shared_store_open(struct store *store, const struct store_address *address,
                       enum store_access access, struct error *err);
