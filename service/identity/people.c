/*
 * The routes by which a person signs in through an issuer. They end in a sign-in link for each of
 * the person's projects, of which the desk redeems one as it does any link.
 */
#include "base/os/clock.h"
#include "base/os/fd.h"
#include "base/text/text.h"
#include "report/json.h"
#include "service/http/guard.h"
#include "service/identity/code_flow.h"
#include "service/routes.h"

#include <string.h>

#define CHOICE_LIFETIME_MS (5 * MINUTE_MS)
enum {
    FLOW_SECONDS = 600,
    SEED_LENGTH = 64,
};

static bool is_secure(const struct exchange *exchange)
{
    return text_starts_with(exchange->service->listener.url, "https:");
}

/* The prefix keeps a sibling host from planting a sign-in of its own. */
static const char *cookie_name(struct exchange *exchange)
{
    return pool_format(&exchange->pool, "%s%s_sign_in", is_secure(exchange) ? "__Host-" : "",
                       session_cookie_name(exchange));
}

/* It can be Strict, since the issuer sends the browser to the desk, and only the desk calls us. */
static void set_cookie(struct exchange *exchange, const char *value, int seconds)
{
    reply_header(
        exchange, "Set-Cookie",
        pool_format(&exchange->pool, "%s=%s; Path=/; Max-Age=%d; HttpOnly; SameSite=Strict%s",
                    cookie_name(exchange), value, seconds, is_secure(exchange) ? "; Secure" : ""));
}

static bool open_flow(struct exchange *exchange, const char *issuer_name, const char *seed,
                      struct code_flow *out, struct error *err)
{
    LIST_EACH(issuer, &exchange->service->issuers) {
        if (issuer->client.id && text_equal(issuer->name, issuer_name)) {
            *out = (struct code_flow){
                &exchange->pool, issuer, seed,
                pool_format(&exchange->pool, "%s/", exchange->service->listener.url)};
            return true;
        }
    }
    return error_set(err, ERROR_USAGE, "no issuer named \"%.100s\" signs people in here",
                     issuer_name ? issuer_name : "");
}

/* An issuer that is down is no sign that the client has asked too much. */
static bool blame_issuer(struct exchange *exchange, const struct error *err)
{
    exchange->status = err->code == ERROR_BUSY ? MHD_HTTP_SERVICE_UNAVAILABLE : 0;
    return false;
}

bool api_issuers(struct exchange *exchange, UNUSED struct error *err)
{
    json_t *names = json_array();
    LIST_EACH(issuer, &exchange->service->issuers) {
        if (issuer->client.id) {
            json_array_append_new(names, json_string(issuer->name));
        }
    }
    return reply_json(exchange, json_pack("{s:i, s:o}", "format", REPORT_FORMAT, "issuers", names));
}

struct beginning {
    const char *issuer;
};

bool api_begin_sign_in(struct exchange *exchange, struct error *err)
{
    static const struct field fields[] = {FIELD(struct beginning, issuer)};
    struct beginning body;
    struct code_flow flow;
    char seed[SEED_LENGTH + 1];
    const char *url = NULL;
    random_hex(seed, SEED_LENGTH);
    if (!exchange_read_body(exchange, &(struct codec)CODEC(struct beginning, fields), &body, err) ||
        !open_flow(exchange, body.issuer, seed, &flow, err)) {
        return false;
    }
    if (!code_flow_begin(&flow, &url, err)) {
        return blame_issuer(exchange, err);
    }
    set_cookie(exchange, pool_format(&exchange->pool, "%s%s", seed, body.issuer), FLOW_SECONDS);
    return reply_json(exchange, json_pack("{s:i, s:s}", "format", REPORT_FORMAT, "url", url));
}

static bool resume_flow(struct exchange *exchange, struct code_flow *out, struct error *err)
{
    const char *cookie =
        MHD_lookup_connection_value(exchange->connection, MHD_COOKIE_KIND, cookie_name(exchange));
    if (!cookie || strlen(cookie) <= SEED_LENGTH) {
        error_record(err, ERROR_UNAUTHORIZED,
                     "this browser began no sign-in at %s in the last ten minutes",
                     exchange->service->listener.url);
        return error_advise(err, "sign in again");
    }
    return open_flow(exchange, cookie + SEED_LENGTH,
                     pool_bytes(&exchange->pool, cookie, SEED_LENGTH), out, err);
}

/* In each project, the first rule that admits the person decides. */
static bool offer_projects(struct exchange *exchange, const struct issuer *issuer,
                           const json_t *claims, const char *actor, struct error *err)
{
    AUTO_JSON *choices = json_array();
    struct texts projects = {0};
    LIST_EACH(rule, &issuer->people) {
        if (texts_have(&projects, rule->project) || !identity_rule_admits(rule, claims)) {
            continue;
        }
        struct token link = {.name = issuer->name,
                             .project = rule->project,
                             .role = rule->role,
                             .expires_at = clock_now_ms() + CHOICE_LIFETIME_MS,
                             .kind = TOKEN_LINK,
                             .parent_id = actor};
        const char *secret = NULL;
        if (!tokens_issue(exchange->gate.store->ledger, &exchange->pool, &link, &secret, err)) {
            return false;
        }
        LIST_ADD(&exchange->pool, &projects, rule->project);
        json_array_append_new(choices, json_pack("{s:s, s:s, s:s}", "project", rule->project,
                                                 "role", role_names[rule->role], "token", secret));
    }
    if (projects.count == 0) {
        error_record(err, ERROR_FORBIDDEN, "no rule admits %s to any project", actor);
        return error_advise(err, "the service's operator keeps the rules in --identities");
    }
    return reply_json(exchange, json_pack("{s:i, s:s, s:O}", "format", REPORT_FORMAT, "name", actor,
                                          "choices", choices));
}

bool api_finish_sign_in(struct exchange *exchange, struct error *err)
{
    static const struct field fields[] = {FIELD(struct code_flow_answer, code),
                                          FIELD(struct code_flow_answer, state),
                                          FIELD(struct code_flow_answer, iss)};
    struct code_flow_answer answer;
    struct code_flow flow;
    AUTO_JSON *claims = NULL;
    if (!exchange_read_body(exchange, &(struct codec)CODEC(struct code_flow_answer, fields),
                            &answer, err) ||
        !resume_flow(exchange, &flow, err)) {
        return false;
    }
    if (!code_flow_finish(&flow, &answer, &claims, err)) {
        return blame_issuer(exchange, err);
    }
    set_cookie(exchange, "", 0);
    /* The name goes into the caller, so that the log says who signed in. */
    return issuer_name_actor(flow.issuer, &exchange->pool, claims, flow.issuer->actor_claim,
                             &exchange->caller.name, err) &&
           offer_projects(exchange, flow.issuer, claims, exchange->caller.name, err);
}
