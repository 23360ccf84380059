/*
 * holdgate-s3: the commands of a destination that is a bucket. docs/publishing.md has their terms.
 */
#include "base/os/environment.h"
#include "base/os/fd.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "quarantine/release/s3/prefix.h"
#include "store/records/publication.h"

#include <stdio.h>
#include <stdlib.h>

#define STALL_MS MINUTE_MS
enum {
    FAILED = 2 /* since 1 says that the release is absent */
};

static const struct verb {
    const char *name;
    bool (*act)(struct prefix *self, struct error *err);
    bool may_replace;
} verbs[] = {
    {"publish", prefix_publish},   {"replace", prefix_publish, true},
    {"may-publish", prefix_probe}, {"may-replace", prefix_probe, true},
    {"check", prefix_check},       {"withdraw", prefix_withdraw},
};

static bool carry_out(struct prefix *prefix, int argc, char **argv, struct error *err)
{
    const char *manifest = environment_get("HOLDGATE_MANIFEST");
    const char *folder = environment_get("HOLDGATE_OUT");
    for (size_t i = 0; argc == 3 && manifest && folder && i < COUNT_OF(verbs); i++) {
        if (text_equal(argv[1], verbs[i].name)) {
            bool ok =
                s3_open(&prefix->s3, argv[2], STALL_MS, err) &&
                prefix_load(prefix, manifest, folder, environment_get("HOLDGATE_ATTESTATION"), err);
            prefix->s3.subject = "the bucket";
            prefix->may_replace = verbs[i].may_replace;
            return ok && verbs[i].act(prefix, err);
        }
    }
    return error_set(err, ERROR_USAGE,
                     "usage: HOLDGATE_OUT=DIR HOLDGATE_MANIFEST=FILE holdgate-s3 "
                     "publish|replace|may-publish|may-replace|check|withdraw s3://BUCKET/PREFIX");
}

int main(int argc, char **argv)
{
    AUTO_POOL pool = {0};
    struct prefix prefix = {&pool, .files_fd = -1};
    struct error err;
    bool ok = carry_out(&prefix, argc, argv, &err);
    if (ok) {
        puts(prefix.s3.name);
    } else {
        fprintf(stderr, "%s%s%s\n", text_escape(&pool, err.message), *err.remedy ? "; " : "",
                err.remedy);
    }
    s3_close(&prefix.s3);
    fd_close(&prefix.files_fd);
    return ok                            ? EXIT_SUCCESS
           : prefix.is_claimed           ? PUBLISH_SAYS_UNKNOWN
           : err.code == ERROR_NOT_FOUND ? CHECK_SAYS_ABSENT
                                         : FAILED;
}
