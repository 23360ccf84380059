#include "service/identity/pipeline.h"

#include "base/text/text.h"
#include "service/identity/claims.h"
#include "service/identity/jwt.h"

#include <string.h>

bool pipeline_token_is(const char *bearer)
{
    return bearer && strchr(bearer, '.');
}

static bool find_issuer(const struct issuers *issuers, const json_t *claims,
                        const struct issuer **out, struct error *err)
{
    const char *url = claim_string(claims, "iss");
    LIST_EACH(issuer, issuers) {
        if (text_equal(issuer->url, url) && issuer->pipelines.count > 0) {
            *out = issuer;
            return true;
        }
    }
    error_record(err, ERROR_UNAUTHORIZED, "this service takes no identity tokens from \"%.300s\"",
                 url ? url : "");
    return error_advise(err, "its operator lists issuers with --identities");
}

static bool find_rule(const struct issuer *issuer, const json_t *claims, const char *actor,
                      const struct identity_rule **out, struct error *err)
{
    AUTO_POOL pool = {0};
    bool is_for_us = false;
    LIST_EACH(rule, &issuer->pipelines) {
        bool is_addressed = claim_has(claims, "aud", rule->audience);
        is_for_us |= is_addressed;
        if (is_addressed && identity_rule_admits(rule, claims)) {
            *out = rule;
            return true;
        }
    }
    if (is_for_us) {
        error_record(err, ERROR_FORBIDDEN, "no rule admits %s with this token's claims", actor);
        return error_advise(err, "the service's operator keeps the rules in --identities");
    }
    struct texts audiences = claim_values(&pool, claims, "aud");
    error_record(err, ERROR_UNAUTHORIZED, "this identity token is addressed to \"%.300s\"",
                 texts_join(&pool, &audiences, ", "));
    return error_advise(err, "its audience must be the service's URL, or the one in its rule");
}

/* A workflow can vary its sub, by branch or environment, and could so review its own run. */
static const char *actor_claim(const struct issuer *issuer)
{
    return issuer->platform.site ? issuer->platform.repository_claim : issuer->actor_claim;
}

bool pipeline_token_admit(struct exchange *exchange, const char *bearer, struct error *err)
{
    struct pool *pool = &exchange->pool;
    AUTO_JWT jwt = {0};
    const struct issuer *issuer = NULL;
    const struct identity_rule *rule = NULL;
    const char *actor = NULL;
    if (!jwt_parse(bearer, &jwt, err) ||
        !find_issuer(&exchange->service->issuers, jwt.claims, &issuer, err) ||
        !jwt_verify(&jwt, issuer->provider, err) ||
        !issuer_name_actor(issuer, pool, jwt.claims, actor_claim(issuer), &actor, err) ||
        !find_rule(issuer, jwt.claims, actor, &rule, err)) {
        exchange->status = err->code == ERROR_BUSY ? MHD_HTTP_SERVICE_UNAVAILABLE : 0;
        return false;
    }
    int64_t expires_at = (int64_t)json_number_value(json_object_get(jwt.claims, "exp")) * SECOND_MS;
    exchange->caller = (struct token){claim_text(pool, jwt.claims, "jti"), actor, rule->project,
                                      rule->role, .expires_at = expires_at};
    exchange->gate.caller =
        (struct caller){actor, rule->project, .is_client = true, rule->role,
                        platform_origin(&issuer->platform, pool, issuer->url, jwt.claims)};
    return true;
}
