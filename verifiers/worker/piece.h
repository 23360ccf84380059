/*
 * The unit of scanning: one artifact, member, leftover or part, and what the checks said about it.
 */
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
    int64_t index_size;
    struct map reporters; /* from a finding's subject or message to the number of the last piece
                             that gave it */
};

/* A file around a piece. The signatures can list it as harmless, with all that it holds. */
struct enclosure {
    struct source bytes;
    struct enclosure *outer;
    bool was_looked_up;
    bool is_allowed;
    struct digest digest; /* once a finding in one of its parts has needed it */
};

struct piece {
    struct pending_result *file;
    struct enclosure *enclosure;
    struct enclosure *owner; /* of a part: the file that it was decoded from */
    struct texts path;
    struct sample sample;
    bool is_artifact;
    bool is_layer; /* what a compressed file holds */
    bool is_in_package;
    bool is_installed; /* in a package that is known only by the folder's layout */
    bool is_fixture;   /* among the tests or examples that a built package ships */
    /* These three also hold for all that is inside such a piece. */
    bool is_decoded; /* a part or an attachment */
    bool is_in_part; /* a part, or a git object: it has no name of its own */
    bool is_guess;
    bool is_zip_prefix;
    bool has_members; /* its bytes are also scanned as members or leftovers */
    int64_t number;   /* within the artifact; what is decoded shares that of its file */
    enum opened opened;

    struct accounts accounts;
    const char *media_type;
    struct digest sha256;   /* if it is to be indexed, or its scan may be recalled */
    struct digest scan_key; /* in the second case */
    bool is_recalled;       /* the engine has found it clean before */
    struct malware_result malware;
};

/* Whether it is a file within the artifact that somebody might look for. */
bool piece_is_worth_indexing(const struct piece *piece);

/* These add to the result of the piece's artifact. */
void piece_file_findings(const struct piece *piece, struct findings *findings);
void piece_file_accounts(struct piece *piece);
void piece_file_in_index(const struct piece *piece);
