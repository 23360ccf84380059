/* Every rule of Holdgate's own. Findings, `explain` and the manual read this table. */
#pragma once

#include "base/verdict.h"

/* The families up to FAMILY_CONTRACT are the verifiers; each gives one verification. */
enum family {
    FAMILY_PATH,
    FAMILY_LINK,
    FAMILY_ENTRY,
    FAMILY_ARCHIVE,
    FAMILY_TYPE,
    FAMILY_MALWARE,
    FAMILY_ACTIVE,
    FAMILY_SECRET,
    FAMILY_YARA, /* only where the policy has rules */
    FAMILY_CONTRACT,
    FAMILY_CHECK,
    FAMILY_NETWORK,
    FAMILY_ORACLE,
};

enum {
    VERIFIER_COUNT = FAMILY_CONTRACT + 1
};

extern const char *const family_names[];

enum rule_id {
    RULE_PATH_TRAVERSAL,
    RULE_PATH_ABSOLUTE,
    RULE_PATH_CONTROL,
    RULE_PATH_TWIN,
    RULE_PATH_WINDOWS,
    RULE_LINK_ESCAPE,
    RULE_LINK_THROUGH,
    RULE_LINK_REPLACED,
    RULE_LINK_LOOP,
    RULE_ENTRY_SPECIAL,
    RULE_ENTRY_SETUID,
    RULE_ARCHIVE_DEPTH,
    RULE_ARCHIVE_ENTRIES,
    RULE_ARCHIVE_SIZE,
    RULE_ARCHIVE_RATIO,
    RULE_ARCHIVE_OVERLAP,
    RULE_ARCHIVE_AMBIGUOUS,
    RULE_ARCHIVE_DUPLICATE,
    RULE_ARCHIVE_DAMAGED,
    RULE_ARCHIVE_ENCRYPTED,
    RULE_ARCHIVE_UNSUPPORTED,
    RULE_ARCHIVE_UNDECODED,
    RULE_ARCHIVE_REPEATED,
    RULE_ARCHIVE_LAUNCHER,
    RULE_TYPE_DISGUISED,
    RULE_TYPE_DECLARED,
    RULE_TYPE_POLYGLOT,
    RULE_TYPE_MISMATCH,
    RULE_TYPE_EMPTY,
    RULE_TYPE_MALFORMED,
    RULE_MALWARE_MATCH,
    RULE_MALWARE_VANISHED,
    RULE_MALWARE_NO_SIGNATURES,
    RULE_MALWARE_PARTIAL_SIGNATURES,
    RULE_MALWARE_STALE,
    RULE_MALWARE_INCOMPLETE,
    RULE_MALWARE_UNDATED,
    RULE_ACTIVE_FORMULA,
    RULE_ACTIVE_SVG_SCRIPT,
    RULE_ACTIVE_PDF_ACTION,
    RULE_ACTIVE_NOTEBOOK_SCRIPT,
    RULE_ACTIVE_MACRO,
    RULE_ACTIVE_REMOTE_TEMPLATE,
    RULE_ACTIVE_HIDDEN_TEXT,
    RULE_ACTIVE_BIDI,
    RULE_ACTIVE_STARTUP,
    RULE_ACTIVE_INSTRUCTIONS,
    RULE_ACTIVE_PICKLE,
    RULE_ACTIVE_PICKLE_IMPORT,
    RULE_ACTIVE_MODEL_CODE,
    RULE_ACTIVE_UNREADABLE,
    RULE_ACTIVE_CODE,
    RULE_SECRET_DECLARED,
    RULE_SECRET_PRIVATE_KEY,
    RULE_SECRET_TOKEN,
    RULE_YARA_MATCH,
    RULE_YARA_INCOMPLETE,
    RULE_CONTRACT_UNDECLARED,
    RULE_CONTRACT_MISSING,
    RULE_CONTRACT_TOO_LARGE,
    RULE_CONTRACT_TOO_MANY,
    RULE_CONTRACT_DELETED,
    RULE_CONTRACT_LINK,
    RULE_CHECK_CRASHED,
    RULE_CHECK_TIMEOUT,
    RULE_CHECK_BAD_REPLY,
    RULE_CHECK_ATTACHMENT,
    RULE_CHECK_UNCONFINED,
    RULE_CHECK_NO_ACCOUNT,
    RULE_CHECK_SKIPPED,
    RULE_CHECK_INCOMPLETE,
    RULE_NETWORK_REFUSED,
    RULE_COUNT,
};

enum rule_trait {
    /* Files or code went unread, so no PASS vouches for them. */
    TRAIT_LEAVES_UNREAD = 1 << 0,
    /* A waiver would let through what nobody checked, or what must never be released. */
    TRAIT_NO_WAIVER = 1 << 1,
    /* Only a NOTE inside a package, which is code by its nature. */
    TRAIT_NOTE_IN_PACKAGE = 1 << 2,
    /* Data was checked only as it is encoded. */
    TRAIT_BYTES_ONLY = 1 << 3,
    /* The check gave no answer at all, so a reviewer has nothing to judge. */
    TRAIT_NO_ANSWER = 1 << 4,
};

struct rule {
    const char *name; /* "family.name" */
    enum verdict verdict;
    unsigned traits;
    const char *meaning;
    const char *remedy;
};

extern const struct rule rules[RULE_COUNT];

/* NULL for a name that is not ours, such as an oracle's. */
const struct rule *rule_find(const char *name);
enum family rule_family(const struct rule *rule);
