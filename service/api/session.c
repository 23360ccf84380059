/* Who the caller is and what is installed for them; and signing a browser in and out. */
#include "base/os/clock.h"
#include "base/text/text.h"
#include "report/json.h"
#include "service/hosted/policy_folder.h"
#include "service/http/guard.h"
#include "service/identity/actor.h"
#include "service/routes.h"

#include <inttypes.h>

#define SESSION_LIFETIME_MS (12 * HOUR_MS)

static void set_cookie(struct exchange *exchange, const char *value, int64_t lifetime_ms)
{
    bool is_secure = text_starts_with(exchange->service->listener.url, "https:");
    reply_header(exchange, "Set-Cookie",
                 pool_format(&exchange->pool,
                             "%s=%s; Path=/v1; Max-Age=%" PRId64 "; HttpOnly; SameSite=Strict%s",
                             session_cookie_name(exchange), value, lifetime_ms / SECOND_MS,
                             is_secure ? "; Secure" : ""));
}

bool api_session(struct exchange *exchange, UNUSED struct error *err)
{
    const struct token *caller = &exchange->caller;
    return reply_json(exchange, json_pack("{s:i, s:s, s:s, s:s, s:s}", "format", REPORT_FORMAT,
                                          "name", caller->name, "project", caller->project, "role",
                                          role_names[caller->role], "expires_at",
                                          time_format(caller->expires_at).text));
}

struct sign_in {
    const char *token;
};

static bool redeem(struct exchange *exchange, const char *secret, struct token *out,
                   struct error *err)
{
    struct store *store = exchange->gate.store;
    if (!tokens_find(store->ledger, &exchange->pool, secret ? secret : "", out, err)) {
        return false;
    }
    if (out->kind == TOKEN_SESSION) {
        return error_set(err, ERROR_UNAUTHORIZED, "a session cannot open another");
    }
    return out->kind != TOKEN_LINK || tokens_revoke(store->ledger, out->id, err) ||
           (err->code == ERROR_NOT_FOUND &&
            error_set(err, ERROR_UNAUTHORIZED, "this link has been used"));
}

bool api_sign_in(struct exchange *exchange, struct error *err)
{
    static const struct field fields[] = {FIELD(struct sign_in, token)};
    struct sign_in body;
    struct token session;
    const char *secret = NULL;
    if (!exchange_read_body(exchange, &(struct codec)CODEC(struct sign_in, fields), &body, err) ||
        !redeem(exchange, body.token, &session, err)) {
        return false;
    }
    int64_t now_ms = clock_now_ms();
    session.expires_at = MIN(session.kind == TOKEN_LINK ? INT64_MAX : session.expires_at,
                             now_ms + SESSION_LIFETIME_MS);
    session.parent_id = token_is_vouched_for(&session) ? session.parent_id : session.id;
    session.kind = TOKEN_SESSION;
    if (!tokens_issue(exchange->gate.store->ledger, &exchange->pool, &session, &secret, err)) {
        return false;
    }
    session.name = token_actor(&session);
    exchange->caller = session;
    set_cookie(exchange, secret, session.expires_at - now_ms);
    return api_session(exchange, err);
}

bool api_sign_out(struct exchange *exchange, struct error *err)
{
    if (exchange->caller.kind == TOKEN_SESSION &&
        !tokens_revoke(exchange->gate.store->ledger, exchange->caller.id, err)) {
        return false;
    }
    set_cookie(exchange, "", 0);
    return reply_json(exchange, json_pack("{s:i}", "format", REPORT_FORMAT));
}

bool api_policies(struct exchange *exchange, UNUSED struct error *err)
{
    struct texts names = policy_folder_names(&exchange->pool, exchange->service->settings.policies,
                                             exchange->caller.project);
    return reply_json(exchange, json_pack("{s:i, s:o}", "format", REPORT_FORMAT, "policies",
                                          json_from_texts(&names)));
}
