/* The command line's options. One table drives parsing and help. */
#pragma once

#include "quarantine/release/release.h"
#include "report/logs.h"
#include "service/settings.h"
#include "store/ledger/ledger.h"

enum option_id {
    OPTION_NONE,
    OPTION_POLICY,
    OPTION_INPUT,
    OPTION_FROM,
    OPTION_CLASSIFY,
    OPTION_STDIN,
    OPTION_ENV,
    OPTION_LOWER,
    OPTION_START_WITHIN,
    OPTION_SET,
    OPTION_LABEL,
    OPTION_PURPOSE,
    OPTION_MODEL,
    OPTION_IDEMPOTENCY_KEY,
    OPTION_RECEIPT,
    OPTION_DRAFT,
    OPTION_REASON,
    OPTION_WAIVERS,
    OPTION_WAIVER_REASON,
    OPTION_WAIVER_RULE,
    OPTION_PILOT,
    OPTION_REFUSE,
    OPTION_SEND_BACK,
    OPTION_DEFER,
    OPTION_FOLLOW,
    OPTION_YES,
    OPTION_RELEASE_TO,
    OPTION_TO,
    OPTION_PUBLISH,
    OPTION_REPLACE,
    OPTION_RECONCILED,
    OPTION_SIGNATURES,
    OPTION_SKIP,
    OPTION_STATE,
    OPTION_SEARCH,
    OPTION_CONTAINS,
    OPTION_BUILT_ON,
    OPTION_DEFERRED,
    OPTION_DIGEST,
    OPTION_POLICY_NAME,
    OPTION_WITH_LABEL,
    OPTION_NEWER_THAN,
    OPTION_OLDER_THAN,
    OPTION_RULE,
    OPTION_RELEASED,
    OPTION_PREVIEW,
    OPTION_REMOVE,
    OPTION_REVIEWED,
    OPTION_LIMIT,
    OPTION_BEFORE,
    OPTION_TIMEOUT,
    OPTION_KEY,
    OPTION_KEY_TYPE,
    OPTION_PREDICATE,
    OPTION_ATTESTATION,
    OPTION_LANG,
    OPTION_UNCONFINED,
    OPTION_UNDER,
    OPTION_PLUGIN,
    OPTION_ALL,
    OPTION_AS,
    OPTION_SECTION,
    OPTION_LINE,
    OPTION_EXIT_CODE,
    OPTION_REPORT,
    OPTION_COMPACT,
    OPTION_HEAD,
    OPTION_MAX_SIZE,
    OPTION_POLICIES,
    OPTION_LISTEN,
    OPTION_URL,
    OPTION_TLS_CERT,
    OPTION_TLS_KEY,
    OPTION_SIGNING_KEY,
    OPTION_SIGNER,
    OPTION_ATTEST,
    OPTION_WORKERS,
    OPTION_WORK,
    OPTION_QUEUE,
    OPTION_MAX_UPLOAD,
    OPTION_CLIENT_TIMEOUT,
    OPTION_DRAIN,
    OPTION_GC_EVERY,
    OPTION_RECHECK_EVERY,
    OPTION_IDENTITIES,
    OPTION_WEBHOOK,
    OPTION_WEBHOOK_SECRET,
    OPTION_ROLE,
    OPTION_PROJECT,
    OPTION_EXPIRES,
    OPTION_SESSIONS,
    OPTION_MAX_JOBS,
    OPTION_MAX_QUEUED,
    OPTION_MAX_STORED,
    OPTION_SERVER,
    OPTION_STORE,
    OPTION_LEDGER,
    OPTION_BLOBS,
    OPTION_JSON,
    OPTION_QUIET,
    OPTION_HELP,
    OPTION_COUNT,
};

struct option_set {
    bool has[OPTION_COUNT];
};

struct arguments {
    struct order order;
    struct run_filter filter;
    struct settings service;
    struct texts operands;
    struct texts reports; /* each FORMAT=FILE */
    const char *store;
    const char *ledger;
    const char *blobs;
    const char *server;
    const char *role;
    const char *project;
    int64_t lifetime_ms;
    const char *signatures;
    const char *rule;
    bool is_dry_run;
    bool removes;
    bool waits_for_review;
    const char *reason;
    const char *key;
    const char *signer;
    const char *key_type;
    const char *predicate;
    const char *attestation;
    const char *language;
    const char *wrapper;
    const char *plugin;
    const char *head;
    int64_t max_jobs; /* for these three, -1 is not given and 0 is none */
    int64_t max_queued;
    int64_t max_bytes;
    const char *form;
    int64_t section;
    int64_t line;
    int64_t timeout_ms;
    bool is_pilot;
    bool refuses;
    bool sends_back;
    bool defers;
    bool follows;
    struct log_offsets logs_from;
    bool is_confirmed;
    bool is_reconciled;
    bool is_unconfined;
    bool wants_sessions;
    bool wants_waivers;
    bool wants_all;
    bool wants_exit_code;
    bool wants_json;
    bool wants_compact;
    bool is_quiet;
    bool wants_help;
};

struct option {
    const char *name;
    const char *value_name; /* NULL for a flag */
    enum {
        KIND_FLAG,
        KIND_TEXT,
        KIND_TEXTS,
        KIND_PAIR,
        KIND_COUNT,
        KIND_DURATION,
        KIND_SIZE,
        KIND_FAMILY
    } kind;
    size_t offset;
    const char *help;
};

extern const struct option options[OPTION_COUNT];

bool option_takes_value(const char *name);

/* With `ends_at_operand`, the first operand and all after it are a command's own words. The error
 * is the first; `out` then still has all that could be read. */
bool arguments_parse(struct pool *pool, const struct texts *words, struct option_set accepted,
                     bool ends_at_operand, struct arguments *out, struct error *err);

/* From --reviewed and --timeout, which counts from now. */
struct wait_options arguments_wait_options(const struct arguments *arguments);
/* Fails for --timeout without --reviewed: the policy limits the checks themselves. */
bool arguments_check_awaiting(const struct arguments *arguments, struct error *err);
