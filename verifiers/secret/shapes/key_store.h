/* PKCS#12 files (.p12, .pfx), which may hold keys or only certificates. */
#pragma once

#include "verifiers/secret/found.h"

/* Whether the sample is one that holds a private key. An empty passphrase counts as none. */
bool key_store_parse(const struct sample *sample, struct secret *out, int64_t *out_size);
