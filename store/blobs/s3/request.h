/* Signed requests. Private to this folder. */
#pragma once

#include "store/blobs/s3/client.h"

struct s3_request {
    const char *method;
    const char *key;   /* without the prefix; NULL for the bucket */
    const char *query; /* sorted and encoded already, since libcurl signs it as it is */
    const char *text;  /* the body, unless that is a range of the object's file */
    const struct s3_object *object; /* a GET fills its file */
    int64_t offset;
    int64_t size;
    struct digest *found; /* if set, a GET takes any bytes or none, and tells here which */

    bool is_done;
    const char *reply;
    const char *etag;
};

struct s3_requests {
    LIST_OF(struct s3_request);
};

bool s3_perform(struct s3 *s3, struct pool *pool, struct s3_requests *requests, struct error *err);

/* Percent-encoded as a signature needs it. A path keeps its slashes. */
const char *s3_escape(struct pool *pool, const char *text, bool is_path);
/* The texts of all elements of that name. */
struct texts s3_xml_texts(struct pool *pool, const char *xml, const char *name);

struct s3_credentials {
    const char *key_id;
    const char *secret;
    const char *session_token;
};

/* Read afresh for each batch of requests, so that they can rotate. */
bool s3_credentials_read(struct pool *pool, struct s3_credentials *out, struct error *err);
