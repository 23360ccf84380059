#include "service/identity/code_flow.h"

#include "base/text/encode.h"
#include "base/text/text.h"
#include "service/identity/claims.h"
#include "service/identity/jwt.h"

#include <cjose/base64.h>
#include <stdlib.h>
#include <string.h>

static const char *derive(const struct code_flow *flow, const char *purpose)
{
    struct hasher hasher = {0};
    hasher_add_text(&hasher, purpose);
    hasher_add_text(&hasher, flow->issuer->url);
    hasher_add_text(&hasher, flow->seed);
    return pool_text(flow->pool, hasher_finish(&hasher).hex);
}

static const char *challenge_for(struct pool *pool, const char *verifier)
{
    uint8_t digest[SHA256_DIGEST_LENGTH];
    char *text = NULL;
    size_t size = 0;
    SHA256((const uint8_t *)verifier, strlen(verifier), digest);
    cjose_base64url_encode(digest, sizeof(digest), &text, &size, NULL);
    const char *copy = pool_bytes(pool, must_have(text), size);
    free(text);
    return copy;
}

bool code_flow_begin(const struct code_flow *flow, const char **out_url, struct error *err)
{
    AUTO_JSON *description = NULL;
    const char *endpoint = NULL;
    if (!provider_describe(flow->issuer->provider, NULL, &description, err) ||
        !provider_endpoint(description, "authorization_endpoint", &endpoint, err)) {
        return false;
    }
    const struct pair query[] = {
        {"response_type", "code"},
        {"client_id", flow->issuer->client.id},
        {"redirect_uri", flow->redirect_uri},
        {"scope", flow->issuer->client.scopes},
        {"state", derive(flow, "state")},
        {"nonce", derive(flow, "nonce")},
        {"code_challenge", challenge_for(flow->pool, derive(flow, "verifier"))},
        {"code_challenge_method", "S256"},
        {0},
    };
    *out_url = pool_format(flow->pool, "%s%c%s", endpoint, strchr(endpoint, '?') ? '&' : '?',
                           form_encode(flow->pool, query));
    return true;
}

/* All issuers send the browser back to one address, and none may be handed another's code. */
static bool check_answer(const struct code_flow *flow, const json_t *description,
                         const struct code_flow_answer *answer, struct error *err)
{
    bool names_itself =
        claim_has(description, "authorization_response_iss_parameter_supported", "true");
    if (!answer->code || !text_equal(answer->state, derive(flow, "state")) ||
        ((answer->iss || names_itself) && !text_equal(answer->iss, flow->issuer->url))) {
        error_record(err, ERROR_UNAUTHORIZED, "this is not the sign-in that this browser began");
        return error_advise(err, "sign in again");
    }
    return true;
}

static const char *basic_authorization(struct pool *pool, const struct registration *client)
{
    const char *pair = pool_format(pool, "%s:%s", form_escape(pool, client->id),
                                   form_escape(pool, client->secret));
    return pool_format(pool, "Basic %s", base64_encode(pool, pair, strlen(pair)));
}

static bool redeem_code(const struct code_flow *flow, const json_t *description, const char *code,
                        json_t **out, struct error *err)
{
    static const char methods[] = "token_endpoint_auth_methods_supported";
    const struct registration *client = &flow->issuer->client;
    bool is_basic = client->secret && (!json_object_get(description, methods) ||
                                       claim_has(description, methods, "client_secret_basic"));
    const struct pair form[] = {
        {"grant_type", "authorization_code"},
        {"code", code},
        {"redirect_uri", flow->redirect_uri},
        {"code_verifier", derive(flow, "verifier")},
        {"client_id", is_basic ? NULL : client->id},
        {"client_secret", is_basic ? NULL : client->secret},
        {0},
    };
    struct fetch fetch = {NULL, is_basic ? basic_authorization(flow->pool, client) : NULL,
                          form_encode(flow->pool, form)};
    return provider_endpoint(description, "token_endpoint", &fetch.url, err) &&
           provider_ask(flow->issuer->provider, fetch, out, err);
}

static bool check_id_token(const struct code_flow *flow, const json_t *claims, struct error *err)
{
    const char *client_id = flow->issuer->client.id;
    const char *party = claim_string(claims, "azp");
    const struct {
        const char *claim;
        bool holds;
    } demands[] = {
        {"iss", text_equal(claim_string(claims, "iss"), flow->issuer->url)},
        {"aud", claim_has(claims, "aud", client_id)},
        {"azp", !party || text_equal(party, client_id)},
        {"nonce", text_equal(claim_string(claims, "nonce"), derive(flow, "nonce"))},
        {"sub", claim_string(claims, "sub") != NULL},
    };
    for (size_t i = 0; i < COUNT_OF(demands); i++) {
        if (!demands[i].holds) {
            return error_set(err, ERROR_UNAUTHORIZED, "the identity token has the wrong %s",
                             demands[i].claim);
        }
    }
    return true;
}

/* Many issuers keep addresses and groups out of the token, and give them only here. */
static bool add_user_info(const struct code_flow *flow, const json_t *description,
                          const char *access_token, json_t *claims, struct error *err)
{
    AUTO_JSON *info = NULL;
    if (!access_token || !json_object_get(description, "userinfo_endpoint")) {
        return true;
    }
    struct fetch fetch = {
        NULL, pool_format(flow->pool, "Bearer %s", text_escape(flow->pool, access_token))};
    if (!provider_endpoint(description, "userinfo_endpoint", &fetch.url, err) ||
        !provider_ask(flow->issuer->provider, fetch, &info, err)) {
        return false;
    }
    if (!text_equal(claim_string(info, "sub"), claim_string(claims, "sub"))) {
        return error_set(err, ERROR_UNAUTHORIZED, "%.300s described somebody else", fetch.url);
    }
    claims_drop_unverified_email(info);
    json_object_update_missing(claims, info);
    return true;
}

bool code_flow_finish(const struct code_flow *flow, const struct code_flow_answer *answer,
                      json_t **out_claims, struct error *err)
{
    AUTO_JSON *description = NULL;
    AUTO_JSON *tokens = NULL;
    AUTO_JWT jwt = {0};
    if (!provider_describe(flow->issuer->provider, NULL, &description, err) ||
        !check_answer(flow, description, answer, err) ||
        !redeem_code(flow, description, answer->code, &tokens, err)) {
        return false;
    }
    const char *id_token = claim_string(tokens, "id_token");
    if (!jwt_parse(id_token ? id_token : "", &jwt, err) ||
        !jwt_verify(&jwt, flow->issuer->provider, err) || !check_id_token(flow, jwt.claims, err) ||
        !add_user_info(flow, description, claim_string(tokens, "access_token"), jwt.claims, err)) {
        return false;
    }
    *out_claims = json_incref(jwt.claims);
    return true;
}
