#include "store/ledger/capacity.h"

#include "base/text/units.h"
#include "store/ledger/sql.h"

bool capacity_read(const struct ledger *ledger, struct capacity *out, struct error *err)
{
    return sql_number(ledger, "SELECT max_bytes FROM capacity", NO_VALUES, &out->max_bytes, err) &&
           sql_number(ledger, "SELECT blob_bytes + ledger_bytes() FROM capacity", NO_VALUES,
                      &out->used_bytes, err);
}

bool capacity_set_cap(const struct ledger *ledger, int64_t max_bytes, struct error *err)
{
    return sql_change(ledger, "UPDATE capacity SET max_bytes = " NUMBER("$1"),
                      VALUES(sql_integer(max_bytes).text), err);
}

bool capacity_check(const struct ledger *ledger, struct error *err)
{
    struct capacity capacity;
    if (!capacity_read(ledger, &capacity, err)) {
        return false;
    }
    if (capacity.max_bytes == 0 || capacity.used_bytes <= capacity.max_bytes) {
        return true;
    }
    error_record(err, ERROR_SYSTEM, "the store %s is full: it would hold %s, and its cap is %s",
                 ledger->name, size_format(capacity.used_bytes).text,
                 size_format(capacity.max_bytes).text);
    return error_advise(err, "run `holdgate gc`, or raise the cap with `holdgate gc --max-size`");
}

bool capacity_count(const struct ledger *ledger, const struct sized_blobs *added, struct error *err)
{
    // clang-format off
#define UNCOUNTED " FROM json_each($1) WHERE NOT EXISTS (SELECT 1 FROM sizes WHERE sha256 = key)"
    static const char add_up[] = "UPDATE capacity SET blob_bytes = blob_bytes +"
        " (SELECT coalesce(sum(" NUMBER("value") "), 0)" UNCOUNTED ")";
    static const char list[] = "INSERT INTO sizes SELECT key, " NUMBER("value") UNCOUNTED;
    // clang-format on
    AUTO_POOL pool = {0};
    json_t *sizes = json_object();
    LIST_EACH(blob, added) {
        json_object_set_new(sizes, blob->sha256.hex, json_integer(blob->size));
    }
    const char *object = sql_object(&pool, sizes);
    return added->count == 0 || (sql_change(ledger, add_up, VALUES(object), err) &&
                                 sql_change(ledger, list, VALUES(object), err));
}

bool capacity_discount(const struct ledger *ledger, const struct digest *digest, struct error *err)
{
    return sql_change(ledger,
                      "UPDATE capacity SET blob_bytes = blob_bytes -"
                      " coalesce((SELECT bytes FROM sizes WHERE sha256 = $1), 0)",
                      VALUES(digest->hex), err) &&
           sql_change(ledger, "DELETE FROM sizes WHERE sha256 = $1", VALUES(digest->hex), err);
}

bool capacity_has(const struct ledger *ledger, const struct digest *digest)
{
    int64_t is_counted = 0;
    struct error same_as_absent;
    return sql_number(ledger, "SELECT 1 FROM sizes WHERE sha256 = $1", VALUES(digest->hex),
                      &is_counted, &same_as_absent) &&
           is_counted;
}

bool capacity_list(const struct ledger *ledger, struct pool *pool, struct sized_blobs *out,
                   struct error *err)
{
    static const struct field fields[] = {FIELD(struct sized_blob, sha256),
                                          FIELD(struct sized_blob, size)};
    return sql_structs(ledger, pool, "SELECT sha256, bytes AS size FROM sizes", NO_VALUES,
                       &(struct codec)CODEC(struct sized_blob, fields), out, err);
}
