/* Who may call the service. Only a token's digest is kept; it is random, so that is enough. */
#pragma once

#include "base/data/codec.h"
#include "store/ledger/ledger.h"

enum role {
    ROLE_SUBMITTER,
    ROLE_RUNNER,
    ROLE_REVIEWER,
    ROLE_ADMIN,
};

enum token_kind {
    TOKEN_LASTING,
    TOKEN_LINK,    /* good for opening one session, and nothing else */
    TOKEN_SESSION, /* a browser's; it ends when the token that opened it is revoked */
};

struct token {
    const char *id;   /* the start of its digest */
    const char *name; /* the actor in all that it does; a successor takes the same name */
    const char *project;
    enum role role;
    int64_t created_at;
    int64_t expires_at;
    enum token_kind kind;
    const char *parent_id; /* of a session, its token; of a link, the node that printed it */
};

struct tokens {
    LIST_OF(struct token);
};

/* Ends with NULL. */
extern const char *const role_names[];
extern const struct codec token_codec;

/* Each of these that changes anything is a transaction of its own. */

/* Fills in `id` and `created_at`. The secret cannot be had again. */
bool tokens_issue(struct ledger *ledger, struct pool *pool, struct token *token,
                  const char **out_secret, struct error *err);
/* ERROR_UNAUTHORIZED if there is none, or it has expired. */
bool tokens_find(const struct ledger *ledger, struct pool *pool, const char *secret,
                 struct token *out, struct error *err);
/* ERROR_NOT_FOUND if there is none, so of two calls only one succeeds. */
bool tokens_revoke(struct ledger *ledger, const char *id, struct error *err);
/* Ends the unused sign-in links that have this parent, or none. */
bool tokens_revoke_links(struct ledger *ledger, const char *parent_id, struct error *err);
/* Oldest first. */
bool tokens_list(const struct ledger *ledger, struct pool *pool, enum token_kind kind,
                 struct tokens *out, struct error *err);
