/*
 * An issuer's discovery document and keys, as last fetched. Any thread may call. Strangers can
 * make us ask, so the rate of fetches and the number of threads that wait for them are bounded.
 *
 * ERROR_BUSY says that the issuer cannot be had just now.
 */
#pragma once

#include "service/identity/fetch.h"

struct provider *provider_new(struct pool *pool, const char *issuer_url);

/*
 * A new reference to the discovery document, with the issuer's keys added as "keys". It is not to
 * be changed. If `key_id` is given and not among them, the issuer has just been asked again.
 */
bool provider_describe(struct provider *provider, const char *key_id, json_t **out,
                       struct error *err);
/* Borrowed from the document. Fails for one that is missing or would go in the clear. */
bool provider_endpoint(const json_t *description, const char *name, const char **out,
                       struct error *err);
/* fetch_json, for a request that must go to the issuer every time. */
bool provider_ask(struct provider *provider, struct fetch fetch, json_t **out, struct error *err);
