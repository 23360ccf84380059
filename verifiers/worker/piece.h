/* The unit of scanning: one artifact, member or leftover, and what the checks said about it. */
#pragma once

#include "base/data/map.h"
#include "verifiers/malware/engine.h"
#include "verifiers/protocol.h"
#include "verifiers/tree/collector.h"
#include "verifiers/tree/member.h"

/* Everything found in one artifact. */
struct pending_result {
    struct file_result result; /* its findings are in `findings` until the end */
    struct collector findings;
    struct accounts accounts; /* the worst of its pieces so far */
    bool has_accounts;
    struct map messages; /* of malware and secret findings, to tell a container's echo of them */
};

/* An archive around a piece. The signatures can list it as harmless, with all that it holds. */
struct enclosure {
    struct source bytes;
    struct enclosure *outer;
    bool was_looked_up;
    bool is_allowed;
};

struct piece {
    struct pending_result *file;
    struct enclosure *enclosure;
    struct texts path;
    struct sample sample;
    bool is_artifact;
    bool is_in_package;
    bool is_fixture; /* among the tests or examples that a built package ships */
    bool is_zip_prefix;
    bool has_parts; /* its bytes are also scanned as members or leftovers */
    enum opened opened;

    struct accounts accounts;
    const char *media_type;
    struct malware_result malware;
};
