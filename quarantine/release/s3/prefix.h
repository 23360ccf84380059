/*
 * A release under a prefix of a bucket. Its manifest is stored twice: first of all as the claim,
 * which says whose the objects are however far they got, and last of all under its own name, which
 * tells a reader that they are whole. Objects that no claim lists are somebody else's.
 */
#pragma once

#include "store/blobs/s3/client.h"
#include "store/records/artifact.h"

struct prefix {
    struct pool *pool;
    struct s3 s3;
    struct release_manifest ours;
    struct s3_object manifest;    /* the file that `ours` was read from */
    struct s3_object attestation; /* it has no key if there is none */
    int files_fd;
    bool may_replace;
    bool is_claimed; /* so that a failure may have left some of our files there */
};

/* Takes the path of a manifest, of the folder that has its files, and of an attestation or NULL. */
bool prefix_load(struct prefix *self, const char *manifest, const char *folder,
                 const char *attestation, struct error *err);

/* Fails where prefix_publish would refuse. It writes nothing. */
bool prefix_probe(struct prefix *self, struct error *err);
/* These two are safe to repeat, wherever they were cut short. */
bool prefix_publish(struct prefix *self, struct error *err);
bool prefix_withdraw(struct prefix *self, struct error *err);
/* ERROR_NOT_FOUND unless the whole release is there. */
bool prefix_check(struct prefix *self, struct error *err);
