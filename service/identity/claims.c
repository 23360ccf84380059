#include "service/identity/claims.h"

const char *claim_string(const json_t *claims, const char *name)
{
    return json_string_value(json_object_get(claims, name));
}

static const char *as_text(struct pool *pool, const json_t *value)
{
    if (json_is_integer(value)) {
        return pool_format(pool, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    }
    return json_is_true(value)    ? "true"
           : json_is_false(value) ? "false"
                                  : pool_text(pool, json_string_value(value));
}

const char *claim_text(struct pool *pool, const json_t *claims, const char *name)
{
    return as_text(pool, json_object_get(claims, name));
}

struct texts claim_values(struct pool *pool, const json_t *claims, const char *name)
{
    const json_t *value = json_object_get(claims, name);
    struct texts values = {0};
    for (size_t i = 0; i < MAX(json_array_size(value), 1); i++) {
        const char *text = as_text(pool, json_is_array(value) ? json_array_get(value, i) : value);
        if (text) {
            LIST_ADD(pool, &values, text);
        }
    }
    return values;
}

bool claim_has(const json_t *claims, const char *name, const char *value)
{
    AUTO_POOL pool = {0};
    struct texts values = claim_values(&pool, claims, name);
    return texts_have(&values, value);
}

void claims_drop_unverified_email(json_t *claims)
{
    if (!claim_has(claims, "email_verified", "true")) {
        json_object_del(claims, "email");
    }
}
