/* --attest, for a release to a folder: the attestation lies beside it, as FOLDER.intoto.jsonl. */
#pragma once

#include "cli/invocation.h"

/* Fails before any work is done if the options could not make one. */
bool attaching_check(const struct invocation *call, struct error *err);
/* Signs first, so that a signer's failure releases nothing. */
bool release_with_attestation(struct invocation *call, const char *name, struct run *out,
                              struct error *err);
