#include "runner/network/credential.h"

#include "base/text/encode.h"

#include <string.h>

static const struct field fields[] = {
    FIELD(struct credential, secret),
    FIELD(struct credential, header),
    FIELD(struct credential, scheme),
    FIELD(struct credential, user),
};
const struct codec credential_codec = CODEC(struct credential, fields);

bool credential_header(struct pool *pool, const struct credential *credential,
                       const struct pairs *secrets, const char **out, struct error *err)
{
    *out = NULL;
    if (!credential->secret) {
        return true;
    }
    const char *value = pairs_get(secrets, credential->secret);
    /* A server would trim the spaces, and what it then repeated would not be redacted. */
    if (!value || !*value || strpbrk(value, "\r\n\t") || value[0] == ' ' ||
        value[strlen(value) - 1] == ' ') {
        return error_set(err, ERROR_SYSTEM,
                         "the secret %s must be one line with no space at either end, to be sent "
                         "in a header",
                         credential->secret);
    }
    if (credential->user) {
        value = pool_format(pool, "%s:%s", credential->user, value);
        value = base64_encode(pool, value, strlen(value));
    }
    *out = pool_format(pool, "%s: %s%s%s", credential->header,
                       credential->scheme ? credential->scheme : "", credential->scheme ? " " : "",
                       value);
    return true;
}

const char *credential_placeholder(struct pool *pool, const char *secret)
{
    return pool_format(pool, "holdgate-placeholder-%s", secret);
}
