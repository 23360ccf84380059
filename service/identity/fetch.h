/* Asking an issuer for a JSON object, briefly. */
#pragma once

#include "base/data/codec.h"

struct fetch {
    const char *url;
    const char *authorization; /* the header's value, or NULL */
    const char *form;          /* if set, it is posted */
};

/* https; or http on loopback, if the issuer is there too. */
bool fetch_is_allowed(const char *url, const char *issuer_url);
/*
 * Gives a new reference. ERROR_UNAUTHORIZED if the issuer refused with an OAuth error, and
 * ERROR_BUSY for any other failure.
 */
bool fetch_json(struct fetch fetch, json_t **out, struct error *err);

const char *form_escape(struct pool *pool, const char *text);
/* `fields` ends with a NULL key. Those with a NULL value are left out. */
const char *form_encode(struct pool *pool, const struct pair *fields);
