/* The ledger as a file in the store's folder. Private to store/. */
#pragma once

#include "base/data/map.h"
#include "store/ledger/sql.h"
#include "store/store.h"

#include <sqlite3.h>

/* In KiB. A large run's digests lie all over their indexes, which the usual cache would drop and
 * read again for a writer or an audit. Others would only fill a large one with what they read once.
 */
#define LARGE_CACHE "PRAGMA cache_size = -32768"
#define USUAL_CACHE "PRAGMA cache_size = -2000"

/* A ledger's session. */
struct database {
    int dir_fd;
    int lock_fd;
    sqlite3 *db; /* NULL for a store that is only inspected, and has no ledger */
    struct pool pool;
    struct map prepared;
};

/* `ledger->name` and `dir_fd` are the folder's, and are borrowed. Close it even if this fails. */
bool database_open(struct ledger *ledger, int dir_fd, enum store_access access, struct error *err);
/* With a new connection, to a file or to ":memory:". */
bool database_connect(const struct ledger *ledger, const char *path, struct error *err);
void database_disconnect(struct database *database);

bool database_query(const struct ledger *ledger, const char *sql, struct texts values,
                    sql_row_fn *take, void *context, struct error *err);
bool database_run(const struct ledger *ledger, const char *script, struct error *err);
/* Writers queue on a file lock, so none of them ever meets a busy database. */
bool database_lock(const struct ledger *ledger, struct error *err);
void database_unlock(const struct ledger *ledger);

bool database_begin_audit(const struct ledger *ledger, struct pool *pool,
                          struct integrity *integrity, struct error *err);
bool database_end_audit(const struct ledger *ledger, bool ok, struct pool *pool,
                        struct integrity *integrity, struct error *err);

extern const struct lease_driver file_leases;
bool file_lease_is_held(const struct database *database, const char *name);

/* Brings a new or older database up to the current format. */
bool schema_prepare(const struct ledger *ledger, struct error *err);
/* Gives an empty database the schema of the format that `like` has. */
bool schema_imitate(const struct ledger *ledger, const struct ledger *like, struct error *err);
/* Whether nothing was ever committed to the database. */
bool schema_is_blank(const struct ledger *ledger, bool *out, struct error *err);
/* Fails for the format of a newer Holdgate. */
bool schema_check_version(const struct ledger *ledger, struct error *err);
