/* A secret that was recognised, and how it becomes a finding. */
#pragma once

#include "base/data/digest.h"
#include "verifiers/content/sample.h"

struct secret {
    enum rule_id rule;
    const char *kind; /* with its article: "an RSA private key" */
    bool has_passphrase;
    struct digest digest;
};

void secret_report(struct sample *sample, const struct secret *secret, int64_t line);
