/* The policy: what a job may do, what it must produce, and how that is checked. */
#pragma once

#include "base/data/value.h"
#include "base/text/glob.h"
#include "runner/network/rule.h"
#include "store/records/request.h"
#include "verifiers/protocol.h"

struct secret {
    const char *name;
    struct texts issue; /* prints the value; without it, the caller's environment has it */
    struct texts revoke;
};

struct download {
    const char *url;
    struct digest sha256;
    const char *name; /* under /in */
    struct credential credential;
};

struct image {
    const char *path;
    struct digest sha256;
    bool uses_entrypoint; /* even with a command */
};

/* What one request may vary. */
struct variations {
    bool has_stdin;
    bool has_limits;
    bool has_any_variable;
    struct texts variables;
};

struct job_policy {
    struct texts command;
    struct texts inputs;
    struct pairs classifications;
    struct variations accept;
    bool copy_inputs;
    const char *stdout_artifact;
    struct image image;
    struct texts mounts;
    struct pairs environment;
    struct {
        LIST_OF(struct secret);
    } secrets;
    struct {
        LIST_OF(struct download);
    } fetch;
    struct network_rules network;
    struct limits limits;
    struct texts require;
    struct texts tolerate; /* forbidden system calls */
};

enum scope {
    SCOPE_FILE,
    SCOPE_ALL,
};

struct oracle_use {
    const char *use;
    struct value with;
    struct texts files;
    enum scope scope;
    struct limits limits;
    struct texts mounts;
    struct pairs environment;
    struct image image; /* this and the next two are for the programs that it runs */
    bool has_jobs_image;
    struct network_rules network;
    bool advisory;
    int64_t line;
    const char *entry; /* "outputs[0].oracles[1]" */
};

struct oracle_uses {
    LIST_OF(struct oracle_use);
    bool none; /* `oracles: none` */
};

struct output {
    struct glob path;
    const char *type;
    int64_t max_size;
    bool optional;
    struct texts allow;
    struct oracle_uses oracles;
};

struct outputs {
    LIST_OF(struct output);
};

struct waiver {
    const char *rule;
    struct texts subjects; /* fingerprints or imports; if there are none, it goes by place alone */
    struct glob path;
    struct digest sha256;
    const char *reason;
    int64_t expires_at;
};

struct waivers {
    LIST_OF(struct waiver);
};

enum names {
    NAMES_ANY,
    NAMES_PORTABLE,
};

enum undecoded {
    UNDECODED_NOTE,
    UNDECODED_HOLD,
};

struct checks {
    bool is_off[VERIFIER_COUNT];
    const char *signatures;
    int64_t max_signature_age_ms;
    struct archive_limits archives;
    struct contract_limits {
        int64_t max_files;
        int64_t max_total;
    } contract;
    enum names names;
    enum undecoded undecoded;
    struct texts strict; /* rules whose NOTEs block */
    struct texts yara;   /* files and folders of rules */
    int64_t deadline_ms;
};

#define S3_SCHEME "s3://"
#define USUAL_PUBLISH_MS (30 * MINUTE_MS)

/* One of the `destinations`. */
struct publisher {
    const char *name;
    struct texts publish;
    struct texts check;
    struct texts withdraw;
    const char *bucket; /* instead of the commands */
    bool may_replace;   /* what that bucket holds */
    struct texts secrets;
    struct pairs environment;
    int64_t timeout_ms;
    bool is_automatic;
    bool has_our_environment; /* only for an address on the command line */
    const char *attestation;  /* the predicate of the one that goes with the files, or NULL */
};

struct publishers {
    LIST_OF(struct publisher);
};

enum reviewer {
    REVIEWER_ANYONE,
    REVIEWER_OTHER, /* than the run's own actor */
};

enum approval_need {
    APPROVAL_NONE,
    APPROVAL_REQUIRED,
    APPROVAL_SIDE_EFFECTS, /* and the job has none; otherwise it is read as APPROVAL_REQUIRED */
};

struct policy {
    int64_t version;
    const char *name;
    struct texts parameters;
    struct job_policy job;
    struct globs ignore;
    bool has_outputs;
    struct outputs outputs;
    struct checks checks;
    struct waivers waivers;
    struct publishers destinations;
    enum reviewer reviewer;
    enum approval_need approval;
    int64_t approval_expires_ms;
    int64_t start_within_ms;
    int64_t release_within_ms;
    const char *evidence_folder;
    int64_t retention_ms;
};

/* The policy that applies when none is given. */
extern const char default_policy_text[];

/* Reads no file. Errors are ERROR_POLICY, and begin "line N: ". */
bool policy_parse(struct pool *pool, const char *text, size_t size, struct policy *out,
                  struct error *err);
/* Fills ${NAME} under each oracle's `with`. */
bool policy_set_parameters(struct pool *pool, struct policy *policy, const struct pairs *values,
                           struct error *err);
/* Fails for a value that the policy has no parameter for. */
bool policy_check_parameters(const struct policy *policy, const struct pairs *values,
                             struct error *err);

/* The key under which a waiver names the subjects of this rule's findings, or NULL. */
const char *waiver_subject_key(const char *rule);

/* Whether a network rule lets it do more than read. */
bool job_may_write(const struct job_policy *job);

/* The first entry that matches, or NULL. */
const struct output *policy_output_for(const struct policy *policy, const char *path);
