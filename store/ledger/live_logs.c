#include "store/ledger/live_logs.h"

#include "base/text/encode.h"
#include "store/ledger/sql.h"

#include <stdlib.h>
#include <string.h>

bool live_logs_add(struct ledger *ledger, const struct lease *lease, size_t stream, int64_t offset,
                   const void *bytes, size_t size, struct error *err)
{
    AUTO_POOL pool = {0};
    int64_t patience_ms = ledger->patience_ms;
    ledger->patience_ms = 0;
    // clang-format off
    bool ok = ledger_begin(ledger, err) && ledger_end(ledger, lease_check(lease, err) && sql_change(
        ledger, "INSERT INTO live_logs VALUES ($1, $2, " NUMBER("$3") ", " NUMBER("$4") ", $5)"
                " ON CONFLICT DO NOTHING",
        VALUES(lease->name, sql_integer((int64_t)stream).text, sql_integer(offset).text,
               sql_integer(offset + (int64_t)size).text, base64_encode(&pool, bytes, size)), err), err);
    // clang-format on
    ledger->patience_ms = patience_ms;
    return ok;
}

struct reader {
    int64_t offset;
    struct buffer *out;
};

/* Pieces overlap where one was sent again with more, after its answer was lost. */
static bool take_piece(void *context, const struct sql_row *row, UNUSED struct error *err)
{
    struct reader *reader = context;
    AUTO_BUFFER piece = {0};
    int64_t skipped = reader->offset - strtoll(row->values[0], NULL, 10);
    if (base64_decode(row->values[1], strlen(row->values[1]), &piece) && skipped >= 0 &&
        (size_t)skipped < piece.size) {
        buffer_add(reader->out, piece.bytes + skipped, piece.size - (size_t)skipped);
        reader->offset += (int64_t)piece.size - skipped;
    }
    return true;
}

bool live_logs_read(const struct ledger *ledger, const char *attempt_id, size_t stream,
                    int64_t offset, struct buffer *out, struct error *err)
{
    return sql_each(ledger,
                    "SELECT begins, base64 FROM live_logs WHERE attempt_id = $1 AND stream = $2"
                    " AND ends > " NUMBER("$3") " ORDER BY ends",
                    VALUES(attempt_id, sql_integer((int64_t)stream).text, sql_integer(offset).text),
                    take_piece, &(struct reader){offset, out}, err);
}
