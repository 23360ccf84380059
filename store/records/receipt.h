/* A receipt says what the executor saw. It says nothing about whether the output is any good. */
#pragma once

#include "base/data/codec.h"

enum job_end {
    END_NOT_OBSERVED,
    END_EXITED,
    END_SIGNALLED,
    END_TIMED_OUT,
    END_CANCELLED,
    END_LIMIT,
    END_SETUP_FAILED,
};

extern const char *const end_names[];

enum receipt_source {
    SOURCE_NONE,
    SOURCE_OBSERVED,
    SOURCE_REPORTED, /* by another sandbox */
};

struct usage {
    int64_t wall_ms;
    int64_t cpu_ms;
    int64_t peak_memory_bytes;
    int64_t disk_bytes; /* at the end */
};

struct log_record {
    struct digest sha256; /* of what was kept, after redaction */
    int64_t size;
    int64_t dropped_bytes;
};

struct denial {
    const char *syscall;
    int64_t count;
    bool forbidden; /* false for calls that ordinary programs try and do without */
};

/* One decision of the network broker. */
struct network_event {
    int64_t at;
    const char *method;
    const char *host;
    int64_t port;
    const char *address; /* the one that was checked, and connected to if allowed */
    bool allowed;        /* false too for a transfer that ran into its rule's limits */
    bool was_sent;       /* something may have reached the other side */
    const char *reason;  /* why it was refused, cut short or could not be reached */
    int64_t bytes_sent;
    int64_t bytes_received;
    const char *path;       /* without its query; NULL for a tunnel */
    const char *rule;       /* the id of the one that decided */
    const char *credential; /* the name of the secret that was sent with it */
    bool tolerated;         /* it was refused, and that does not fail the run */
};

struct credential_event {
    int64_t at;
    const char *secret;
    const char *action; /* "request" (it may exist from now on), "issue" or "revoke" */
    bool succeeded;
    const char *detail;
};

struct network_events {
    LIST_OF(struct network_event);
};

struct credential_events {
    LIST_OF(struct credential_event);
};

struct receipt {
    enum job_end end;
    const char *cause;  /* one sentence */
    const char *remedy; /* for a job that could not be started */
    int64_t exit_code;
    const char *signal;
    int64_t started_at;
    int64_t ended_at;
    struct usage usage;
    struct texts limits_hit; /* names from job.limits */
    struct texts denied_syscalls;
    struct {
        LIST_OF(struct denial);
    } denials;
    struct pairs controls; /* each "enforced" or "weaker" */
    const char *program;
    struct digest program_sha256;
    struct log_record stdout_log;
    struct log_record stderr_log;
    int64_t redactions;
    struct network_events network;
    struct texts cleanup_failures;
    enum receipt_source source;
    const char *executor;        /* as a reported receipt names it */
    const char *reported_breach; /* of the other sandbox's own policy */
    struct digest report_sha256; /* of the file that it was imported from */
};

extern const struct codec network_event_codec;
extern const struct codec credential_event_codec;
extern const struct codec receipt_codec;

/* A receipt in which nothing has been observed. */
struct receipt receipt_blank(const char *cause);
bool receipt_exited_zero(const struct receipt *receipt);
