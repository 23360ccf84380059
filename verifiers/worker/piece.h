/* The unit of scanning: one artifact, member or leftover, and what the checks said about it. */
#pragma once

#include "base/data/map.h"
#include "verifiers/protocol.h"
#include "verifiers/tree/member.h"
#include "verifiers/tree/remarks.h"

/* Everything found in one artifact. */
struct dossier {
    struct file_result result; /* its findings are in `remarks` until the end */
    struct remarks remarks;
    struct map messages; /* of malware and secret findings, to tell a container's echo of them */
};

struct piece {
    struct dossier *dossier;
    struct texts path;
    struct sample sample;
    bool is_artifact;
    bool is_in_package;
    bool is_fixture; /* among the tests or examples that a built package ships */
    bool is_zip_prefix;
    bool has_parts;  /* its bytes are also scanned as members or leftovers */
    bool was_opened; /* in full, so that the malware engine need not unpack it again */

    const char *media_type;
    struct findings malware;
    bool scanned_in_parts;
};
