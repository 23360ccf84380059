#include "service/identity/jwt.h"

#include "base/os/clock.h"
#include "base/text/text.h"
#include "service/identity/claims.h"

#include <openssl/err.h>
#include <string.h>

#define CLOCK_SKEW_SECONDS 60.0
#define YEAR_9999_SECONDS 253370764800.0
enum {
    LONGEST_TOKEN = 64 * 1024,
    FEWEST_RSA_BITS = 2048,
};

/* cjose would also take "none" and HMAC. */
static const char *const algorithms[] = {"RS256", "RS384", "RS512", "PS256", "PS384",
                                         "PS512", "ES256", "ES384", "ES512", NULL};

void jwt_free(struct jwt *jwt)
{
    cjose_jws_release(jwt->jws);
    json_decref(jwt->claims);
}

static const json_t *header_of(const struct jwt *jwt)
{
    return (const json_t *)cjose_jws_get_protected(jwt->jws);
}

bool jwt_parse(const char *text, struct jwt *out, struct error *err)
{
    uint8_t *payload = NULL;
    size_t size = strlen(text);
    /* JOSE has no padding, and some, such as "A===", fails an assertion in cjose's decoder. */
    out->jws =
        size <= LONGEST_TOKEN && !strchr(text, '=') ? cjose_jws_import(text, size, NULL) : NULL;
    if (out->jws && cjose_jws_get_plaintext(out->jws, &payload, &size, NULL)) {
        out->claims = json_loadb((const char *)payload, size, JSON_REJECT_DUPLICATES, NULL);
    }
    const char *algorithm = out->jws ? claim_string(header_of(out), "alg") : NULL;
    if (!json_is_object(out->claims) || !algorithm || names_find(algorithms, algorithm) < 0) {
        return error_set(err, ERROR_UNAUTHORIZED,
                         "this is not an identity token that is signed with RSA or ECDSA");
    }
    return !json_object_get(header_of(out), "crit") ||
           error_set(err, ERROR_UNAUTHORIZED, "this identity token needs an extension of JWS");
}

/* Only the public numbers reach cjose, and without the padding that some issuers give them. */
static cjose_jwk_t *import_key(const json_t *key)
{
    static const char *const members[] = {"kty", "n", "e", "crv", "x", "y"};
    AUTO_JSON *bare = json_object();
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        const char *value = claim_string(key, members[i]);
        if (value) {
            json_object_set_new(bare, members[i], json_stringn(value, strcspn(value, "=")));
        }
    }
    bool is_whole = claim_has(bare, "kty", "RSA") ||
                    (claim_has(bare, "kty", "EC") && !text_is_blank(claim_string(bare, "x")) &&
                     !text_is_blank(claim_string(bare, "y")));
    return is_whole ? cjose_jwk_import_json((cjose_header_t *)bare, NULL) : NULL;
}

static bool agree(const char *left, const char *right)
{
    return !left || !right || text_equal(left, right);
}

static bool is_signed_with(const struct jwt *jwt, const json_t *key)
{
    const json_t *header = header_of(jwt);
    bool is_meant = agree(claim_string(key, "kid"), claim_string(header, "kid")) &&
                    agree(claim_string(key, "alg"), claim_string(header, "alg")) &&
                    agree(claim_string(key, "use"), "sig");
    cjose_jwk_t *jwk = is_meant ? import_key(key) : NULL;
    bool ok = jwk &&
              (cjose_jwk_get_kty(jwk, NULL) == CJOSE_JWK_KTY_EC ||
               cjose_jwk_get_keysize(jwk, NULL) >= FEWEST_RSA_BITS) &&
              cjose_jws_verify(jwt->jws, jwk, NULL);
    if (jwk) {
        cjose_jwk_release(jwk);
    }
    ERR_clear_error(); /* or this thread's next use of OpenSSL would find cjose's */
    return ok;
}

static bool check_times(const json_t *claims, struct error *err)
{
    double now = (double)clock_now_ms() / SECOND_MS;
    double end = json_number_value(json_object_get(claims, "exp"));
    double start = MAX(json_number_value(json_object_get(claims, "nbf")),
                       json_number_value(json_object_get(claims, "iat")));
    if (end <= 0 || end > YEAR_9999_SECONDS) {
        return error_set(err, ERROR_UNAUTHORIZED, "this identity token never expires");
    }
    if (now >= end + CLOCK_SKEW_SECONDS) {
        error_record(err, ERROR_UNAUTHORIZED, "this identity token expired at %s",
                     time_format((int64_t)end * SECOND_MS).text);
        return error_advise(err, "ask its issuer for a new one");
    }
    return now >= start - CLOCK_SKEW_SECONDS ||
           error_set(err, ERROR_UNAUTHORIZED, "this identity token is not valid yet");
}

bool jwt_verify(struct jwt *jwt, struct provider *provider, struct error *err)
{
    AUTO_JSON *description = NULL;
    if (!provider_describe(provider, claim_string(header_of(jwt), "kid"), &description, err)) {
        return false;
    }
    const json_t *keys = json_object_get(description, "keys");
    for (size_t i = 0; i < json_array_size(keys); i++) {
        if (is_signed_with(jwt, json_array_get(keys, i))) {
            claims_drop_unverified_email(jwt->claims);
            return check_times(jwt->claims, err);
        }
    }
    return error_set(err, ERROR_UNAUTHORIZED, "no key of %s signed this identity token",
                     claim_string(description, "issuer"));
}
