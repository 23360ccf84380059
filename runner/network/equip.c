/* What programs in the sandbox need in order to use the broker, besides its address. */
#include "runner/network/client.h"

#include "base/os/fd.h"

#include <fcntl.h>

#define NODE_PRELOAD_PATH "/.holdgate-fetch.cjs"

static const char node_preload[] = {
#include "node_fetch.inc"
    0};

/* A tunnel still ends at the real server, whose certificate needs the usual roots. */
static void add_system_roots(struct buffer *out)
{
    const char *const places[] = SYSTEM_ROOTS;
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        if (file_read(AT_FDCWD, places[i], 16 * MIB, out)) {
            return;
        }
    }
}

static void add_authority(const struct broker *broker, struct pool *pool, struct job *job)
{
    static const char *const variables[] = {
        "SSL_CERT_FILE",     "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE",
        "PIP_CERT",          "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS",
        "CARGO_HTTP_CAINFO", "AWS_CA_BUNDLE",  "npm_config_cafile",
    };
    AUTO_BUFFER roots = {0};
    if (rules_have_tls(&broker->rules, TLS_TUNNEL)) {
        add_system_roots(&roots);
    }
    pairs_set(pool, &job->files, BROKER_CA_PATH,
              pool_format(pool, "%s%s", broker->certificate, buffer_text(&roots)));
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        if (!pairs_get(&job->environment, variables[i])) {
            pairs_set(pool, &job->environment, variables[i], BROKER_CA_PATH);
        }
    }
}

void broker_equip(const struct broker *broker, struct pool *pool, struct job *job)
{
    const char *options = pairs_get(&job->environment, "NODE_OPTIONS");
    options = options ? options : pairs_get(&job->image_environment, "NODE_OPTIONS");
    pairs_set(pool, &job->files, NODE_PRELOAD_PATH, node_preload);
    pairs_set(pool, &job->environment, "NODE_OPTIONS",
              pool_format(pool, "--require " NODE_PRELOAD_PATH " %s", options ? options : ""));
    if (broker->certificate) {
        add_authority(broker, pool, job);
    }
    LIST_EACH(rule, &broker->rules) {
        const char *secret = rule->credential.secret;
        if (secret) {
            pairs_set(pool, &job->environment, secret, credential_placeholder(pool, secret));
        }
    }
}
