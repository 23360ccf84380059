/* What was asked for, by whom and where: the first record of an attempt, and its provenance. */
#pragma once

#include "store/records/artifact.h"

/* The project of the runs that were made without the service. */
#define DEFAULT_PROJECT "default"

enum route {
    ROUTE_LOCAL_RUN,    /* we ran the job */
    ROUTE_INSPECT,      /* files were submitted */
    ROUTE_CLIENT_OWNED, /* files were submitted with another sandbox's receipt */
    ROUTE_BLOCKED,      /* this and the next are only reported: see run_route */
    ROUTE_HOSTED_RUN,
};

extern const char *const route_names[];

/* In a policy, zero stands for the default. */
struct limits {
    int64_t wall_ms;
    int64_t cpu_ms;
    int64_t memory_bytes;
    int64_t processes; /* threads count too */
    int64_t disk_bytes;
    int64_t files;
    int64_t log_bytes; /* for each of the two streams */
    int64_t open_files;
};

/* As the usual CI variables report it, or as an identity token does. */
struct origin {
    const char *repository;
    const char *commit;
    const char *pipeline;
    const char *verified_by; /* the issuer that signed these; NULL if they are only claimed */
};

/* Which of the policy's files one use of an oracle may read. */
struct oracle_files {
    const char *entry;
    struct texts names; /* files or folders, as the policy wrote them */
    bool wants_last_release;
};

/* A policy as it is kept: everything needed to apply it again, by digest. */
struct stored_policy {
    const char *name;
    struct digest sha256; /* of the text, the files and the plugins together */
    struct digest text;
    const char *folder;       /* where it was read from; relative mounts start here */
    struct artifacts files;   /* under their names in the policy */
    struct artifacts plugins; /* under their `use` */
    struct {
        LIST_OF(struct oracle_files);
    } oracles;
};

/* Where the policy, one of its files or an input was read from. */
struct source_record {
    const char *name;
    const char *path;       /* absolute */
    struct digest contents; /* the artifacts_digest of what was there, under `name` */
};

/* A file that the policy has fetched for the job. Its bytes are kept once the job runs. */
struct download_record {
    const char *name; /* under /in */
    struct digest sha256;
};

/* A run whose artifacts are among the inputs. */
struct parent {
    const char *name; /* of their folder under /in */
    const char *run_id;
    const char *attempt_id;
    const char *state; /* when they were taken */
    struct digest artifacts_sha256;
};

struct approval {
    const char *id; /* NULL while there is none */
    const char *approver;
    bool is_granted;
    bool wants_changes; /* a refusal that sends the job back for editing */
    const char *reason;
    struct digest request_sha256;
    int64_t time;
    int64_t expires_at;
};

struct request {
    const char *run_id;
    const char *attempt_id; /* RUN.NUMBER */
    int64_t attempt;
    int64_t created_at;
    enum route route;

    struct digest sha256; /* of the command, inputs, runtime, policy, parameters and variables */
    struct texts command;
    struct artifacts inputs;
    struct {
        LIST_OF(struct download_record);
    } downloads;
    struct {
        LIST_OF(struct parent);
    } parents;
    struct pairs classifications; /* of inputs, by name */
    const char *stdin_name;       /* the input that is the job's standard input */
    struct pairs environment;     /* the request's own */
    struct pairs lowered_limits;  /* as they were given; `limits` has the result */
    struct digest program;        /* if set, the only one that an approval lets run */
    int64_t start_within_ms;      /* of `created_at`; 0 for any time */
    struct digest image;
    struct stored_policy policy;
    struct {
        LIST_OF(struct source_record);
    } sources;
    struct pairs parameters;
    struct limits limits;
    bool has_network;
    struct texts skipped;
    bool was_reconciled; /* the actor vouched for the remote effects of the attempt before */

    const char *actor;
    const char *project; /* NULL unless it came through the service */
    const char *purpose;
    const char *model;
    struct pairs labels;
    const char *idempotency_key;
    struct origin origin;
    const char *host;
    const char *kernel;
    int64_t retain_until; /* 0: for good */
};

extern const struct codec limits_codec;
extern const struct codec origin_codec;
extern const struct codec parent_codec;
extern const struct codec stored_policy_codec;
extern const struct codec request_codec;
extern const struct codec approval_codec;

struct digest request_digest(const struct request *request);
/* When it can no longer be started, or 0. */
int64_t request_expires_at(const struct request *request);
const char *request_project(const struct request *request);
