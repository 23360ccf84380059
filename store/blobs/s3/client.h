/* The few calls of S3 that Holdgate makes, several at a time, with bounded retries. */
#pragma once

#include "base/data/buffer.h"
#include "base/data/digest.h"
#include "base/data/list.h"

struct s3 {
    struct pool pool;
    const char *name;   /* s3://BUCKET/PREFIX, with no slash at its end */
    const char *prefix; /* empty, or with a slash at its end */
    const char *url;    /* of the bucket, with no slash at its end */
    const char *region;
    const char *subject; /* what errors call it */
    int64_t stall_ms;    /* a transfer that is silent for so long has failed */
    void *transfers;
};

/* It takes the endpoint and the region from the usual AWS_* variables, and connects to nothing. */
bool s3_open(struct s3 *s3, const char *address, int64_t stall_ms, struct error *err);
void s3_close(struct s3 *s3);

/* A file here, and its object. */
struct s3_object {
    const char *key; /* without the prefix */
    int dir_fd;
    const char *path;
    int64_t size; /* to put */
    struct digest sha256;
    bool is_new; /* a small one is put only if its key is free, where the server can see to that */
};

struct s3_objects {
    LIST_OF(struct s3_object);
};

/*
 * These fail with an errnum of ENOTCONN for a server that is out of reach or refuses us, ENOENT for
 * an object that is not there, EBADMSG for one that has other bytes than its digest says,
 * EEXIST for a new one whose key is taken, and EAGAIN for an upload that the server has forgotten.
 */
bool s3_put(struct s3 *s3, const struct s3_objects *objects, struct error *err);
/* If it fails, none of the files can be trusted. */
bool s3_get(struct s3 *s3, const struct s3_objects *objects, struct error *err);
/* Gets whatever is there, and sets each digest to what it is, or to none. */
bool s3_look(struct s3 *s3, struct s3_objects *objects, struct error *err);
bool s3_delete(struct s3 *s3, const struct texts *keys, struct error *err);
/* One page of the keys that begin with `start`. `*token` is NULL before the first and after the
 * last. */
bool s3_list(struct s3 *s3, struct pool *pool, const char *start, const char **token,
             struct texts *out, struct error *err);
