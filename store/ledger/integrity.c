#include "store/ledger/integrity.h"

#include "base/text/text.h"
#include "store/ledger/sql.h"

#include <errno.h>

struct chain_check {
    const struct ledger *ledger;
    struct pool *pool;
    struct integrity *result;
    const char *table; /* the one at hand */
    bool has_known_head;
};

#define ADD_FAULT(self, ...) \
    LIST_ADD((self)->pool, &(self)->result->faults, pool_format((self)->pool, __VA_ARGS__))

/* Each row of the query is a fault. */
static bool add_faults(struct chain_check *self, const char *sql, struct texts values,
                       struct error *err)
{
    return sql_list(self->ledger, self->pool, sql, values, &self->result->faults, err);
}

enum {
    LINK_SEQ,
    LINK_HASH,
    LINK_PREVIOUS,
    LINK_RECORD,
    LINK_ATTEMPT,
    LINK_BODY
};

/* Each link is checked against the stored hash before it, so one fault does not spoil the rest. */
static bool check_link(void *context, const struct sql_row *row, UNUSED struct error *err)
{
    struct chain_check *self = context;
    const char *const *link = row->values;
    const char *attempt_id = link[LINK_ATTEMPT];
    struct digest hash = chain_link(link[LINK_PREVIOUS], self->table, attempt_id, link[LINK_BODY]);
    if (!link[LINK_RECORD]) {
        ADD_FAULT(self, "record %s is missing from the %s", link[LINK_SEQ], self->table);
    } else if (!attempt_id || !link[LINK_BODY] || !text_equal(hash.hex, link[LINK_HASH])) {
        ADD_FAULT(self, "record %s, one of the %s of %s, does not match the chain", link[LINK_SEQ],
                  self->table, attempt_id ? attempt_id : "no attempt");
    } else if (digest_equal(&hash, &self->result->known_head)) {
        self->has_known_head = true;
    }
    return true;
}

static bool check_table(struct chain_check *self, const char *table, struct error *err)
{
    const char *links = pool_format(self->pool,
                                    "SELECT c.seq, c.hash, p.hash, r.seq, r.attempt_id, r.body"
                                    " FROM chain c LEFT JOIN chain p ON p.seq = c.seq - 1"
                                    " LEFT JOIN %s r ON r.seq = c.seq WHERE c.kind = $1",
                                    table);
    const char *unchained =
        pool_format(self->pool,
                    "SELECT 'record ' || r.seq || ', one of the ' || $1 || ' of ' || attempt_id ||"
                    " ', is not in the chain' FROM %s r LEFT JOIN chain c ON c.seq = r.seq"
                    " WHERE coalesce(c.kind, '') != $1",
                    table);
    self->table = table;
    return sql_each(self->ledger, links, VALUES(table), check_link, self, err) &&
           add_faults(self, unchained, VALUES(table), err);
}

static bool check_chain(struct chain_check *self, struct error *err)
{
    const struct texts tables = {(const char **)record_tables, RECORD_KIND_COUNT};
    const char *head = NULL;
    const char *strangers =
        pool_format(self->pool,
                    "SELECT 'link ' || seq || ' of the chain is of no known kind' FROM chain"
                    " WHERE kind NOT IN ('%s')",
                    texts_join(self->pool, &tables, "', '"));
    bool ok =
        sql_number(self->ledger, "SELECT count(*) FROM chain", NO_VALUES, &self->result->records,
                   err) &&
        sql_text(self->ledger, self->pool, "SELECT hash FROM chain ORDER BY seq DESC LIMIT 1",
                 NO_VALUES, &head, err) &&
        add_faults(self, strangers, NO_VALUES, err) &&
        add_faults(self,
                   "SELECT 'the chain has a gap before record ' || seq FROM chain c"
                   " WHERE seq != 1 AND NOT EXISTS (SELECT 1 FROM chain WHERE seq = c.seq - 1)",
                   NO_VALUES, err);
    if (head) {
        digest_parse(head, &self->result->head);
    }
    LIST_EACH(table, &tables) {
        ok = ok && check_table(self, *table, err);
    }
    return ok;
}

// clang-format off
static const char wrongly_listed[] =
    "WITH derived AS (SELECT * FROM runs WHERE false UNION ALL"
    " SELECT r.seq, " RUN_COLUMNS("r.attempt_id", "r.body") ", t.body ->> 'state', t.body ->> 'reason'"
    " FROM requests r LEFT JOIN transitions t"
    " ON t.seq = (SELECT max(seq) FROM transitions WHERE attempt_id = r.attempt_id)"
    " WHERE r.seq IN (SELECT max(seq) FROM requests GROUP BY body ->> 'run_id'))"
    " SELECT 'the list of runs is wrong about ' || coalesce(run_id, '') FROM"
    " (SELECT run_id FROM (SELECT * FROM runs EXCEPT SELECT * FROM derived) surplus UNION"
    "  SELECT run_id FROM (SELECT * FROM derived EXCEPT SELECT * FROM runs) lacking) wrong";
// clang-format on

static bool check_snapshot(struct chain_check *self, struct error *err)
{
    const struct ledger *ledger = self->ledger;
    bool ok = ledger->driver->begin_audit(ledger, self->pool, self->result, err);
    if (self->result->is_readable) {
        ok = ok && check_chain(self, err) && add_faults(self, wrongly_listed, NO_VALUES, err);
        ok = ledger->driver->end_audit(ledger, ok, self->pool, self->result, err);
        self->result->is_readable = ok;
    }
    return ok;
}

bool integrity_check(const struct ledger *ledger, struct pool *pool, struct integrity *integrity,
                     struct error *err)
{
    struct chain_check self = {ledger, pool, integrity};
    if (!check_snapshot(&self, err)) {
        if (err->errnum != EBADMSG) {
            return false;
        }
        ADD_FAULT(&self, "%s", err->message);
    }
    if (digest_is_set(&integrity->known_head) && !self.has_known_head) {
        ADD_FAULT(&self, "the head %s is not in the chain", integrity->known_head.hex);
    }
    return true;
}
