#include "store/ledger/tokens.h"

#include "base/os/clock.h"
#include "base/os/fd.h"
#include "base/text/text.h"
#include "store/ledger/projects.h"
#include "store/ledger/sql.h"

#include <string.h>

enum {
    SECRET_HEX_LENGTH = 48,
    ID_LENGTH = 12
};

const char *const role_names[] = {"submitter", "runner", "reviewer", "admin", NULL};
static const char *const kind_names[] = {"lasting", "link", "session", NULL};

static const struct field token_fields[] = {
    FIELD(struct token, id),
    FIELD(struct token, name),
    FIELD(struct token, project),
    ENUM_FIELD(struct token, role, role_names),
    TIME_FIELD(struct token, created_at),
    TIME_FIELD(struct token, expires_at),
    ENUM_FIELD(struct token, kind, kind_names),
    FIELD(struct token, parent_id),
};
const struct codec token_codec = CODEC(struct token, token_fields);

static bool check_names(const struct token *token, struct error *err)
{
    if (!text_is_name(token->name, "-_.@+") || text_equal(token->name, "policy")) {
        error_record(err, ERROR_USAGE, "a token cannot be named \"%s\"", token->name);
        return error_advise(err, "use up to 64 letters, digits and - _ . @ +, and not \"policy\"");
    }
    return project_check_name(token->project, err);
}

static bool insert(const struct ledger *ledger, const struct digest *digest, const char *record,
                   struct error *err)
{
    struct short_text now = time_format(clock_now_ms());
    return sql_change(ledger,
                      "DELETE FROM tokens WHERE token ->> 'kind' != 'lasting' AND token ->> "
                      "'expires_at' < $1",
                      VALUES(now.text), err) &&
           sql_change(ledger, "INSERT INTO tokens VALUES ($1, $2)", VALUES(digest->hex, record),
                      err);
}

bool tokens_issue(struct ledger *ledger, struct pool *pool, struct token *token,
                  const char **out_secret, struct error *err)
{
    char random[SECRET_HEX_LENGTH + 1];
    random_hex(random, SECRET_HEX_LENGTH);
    *out_secret = pool_format(pool, "holdgate_%s", random);
    struct digest digest = digest_of(*out_secret, strlen(*out_secret));
    token->id = pool_bytes(pool, digest.hex, ID_LENGTH);
    token->created_at = clock_now_ms();
    return check_names(token, err) && ledger_begin(ledger, err) &&
           ledger_end(ledger, insert(ledger, &digest, codec_dump(pool, &token_codec, token), err),
                      err);
}

bool tokens_find(const struct ledger *ledger, struct pool *pool, const char *secret,
                 struct token *out, struct error *err)
{
    struct digest digest = digest_of(secret, strlen(secret));
    const char *record = NULL;
    if (!sql_text(ledger, pool, "SELECT token FROM tokens WHERE sha256 = $1", VALUES(digest.hex),
                  &record, err) ||
        (record && !codec_load(pool, &token_codec, record, strlen(record), out, err))) {
        return false;
    }
    if (!record) {
        error_record(err, ERROR_UNAUTHORIZED, "this token is unknown, revoked or used up");
    } else if (clock_now_ms() >= out->expires_at) {
        error_record(err, ERROR_UNAUTHORIZED, "this token expired at %s",
                     time_format(out->expires_at).text);
    } else {
        return true;
    }
    return error_advise(err, "the operator makes one with `holdgate token create`");
}

bool tokens_revoke(struct ledger *ledger, const char *id, struct error *err)
{
    static const char sql[] =
        "DELETE FROM tokens WHERE $1 IN (token ->> 'id', token ->> 'parent_id') RETURNING 1";
    int64_t was_found = 0;
    return ledger_begin(ledger, err) &&
           ledger_end(ledger, sql_number(ledger, sql, VALUES(id), &was_found, err), err) &&
           (was_found ||
            error_set(err, ERROR_NOT_FOUND, "there is no token with the id \"%s\"", id));
}

bool tokens_revoke_links(struct ledger *ledger, const char *parent_id, struct error *err)
{
    return sql_commit(ledger,
                      "DELETE FROM tokens WHERE token ->> 'kind' = 'link'"
                      " AND coalesce(token ->> 'parent_id', $1) = $1",
                      VALUES(parent_id), err);
}

bool tokens_list(const struct ledger *ledger, struct pool *pool, enum token_kind kind,
                 struct tokens *out, struct error *err)
{
    *out = (struct tokens){0};
    return sql_structs(ledger, pool,
                       "SELECT token AS body FROM tokens WHERE token ->> 'kind' = $1"
                       " ORDER BY token ->> 'created_at'",
                       VALUES(kind_names[kind]), &token_codec, out, err);
}
