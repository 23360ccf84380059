/*
 * Running one job in its sandbox.
 *
 *     supervisor (the caller) ── init (process 1 of the namespaces) ── the job and its descendants
 *
 * The steps are sandbox_prepare, sandbox_run, reading the output, and sandbox_close. Preparing
 * does everything that can fail for want of a control, and runs nothing of the job's.
 */
#pragma once

#include "base/data/buffer.h"
#include "base/text/redactor.h"
#include "store/records/receipt.h"
#include "store/records/request.h"

struct job {
    const char *name; /* unique on this host, for its cgroups */
    struct texts command;
    struct pairs environment; /* on top of a clean one */
    struct pairs files;       /* by path, directly in /, where no mount covers them */
    struct limits limits;
    const char *image_root;         /* NULL for the host's own runtime */
    struct pairs image_environment; /* under the proxy's variables and `environment` */
    const char *folder;             /* to start in; NULL for /out */
    struct texts tolerated_calls;   /* denied as ever, but not held against the job */
    struct texts mounts;            /* absolute */
    const char *inputs_path;
    struct texts also_seen; /* read-only at their own paths, like mounts, but not on PATH */
    const char *copy_from;  /* one of those, or NULL for /in */
    struct artifacts inputs_to_copy; /* from there to /out */
    const char *stdin_path;          /* in the sandbox; may be NULL */
    const char *stdout_artifact;     /* may be NULL */
    bool wants_proxy;
    const struct redactor *redactor;
    int echo_fd; /* where the job's output is shown as it comes, or -1 */
    /* Optional: called many times a second, after the first moment, with the logs so far. */
    void (*on_progress)(void *context, const struct buffer logs[2]);
    void *context;
};

struct job_result {
    struct receipt receipt; /* complete but for the logs' digests and the network events */
    struct buffer logs[2];  /* standard output and error: redacted, then capped */
};

struct sandbox;

#define AUTO_SANDBOX CLEANUP(sandbox_closep) struct sandbox

/* ERROR_INPUT if the command is not there; ERROR_SYSTEM if the sandbox cannot be had. */
bool sandbox_prepare(struct pool *pool, const struct job *job, struct sandbox **out,
                     struct error *err);
/* Each control's name, and "enforced" or "weaker". */
struct pairs sandbox_controls(const struct sandbox *sandbox);
struct digest sandbox_program(const struct sandbox *sandbox);
/*
 * With wants_proxy, a socket that listens inside the sandbox. Close it once the broker has it, so
 * that if the broker dies the job is refused at once, and does not wait for an answer.
 */
int sandbox_take_proxy_fd(struct sandbox *sandbox);

/* Returns once every process is gone. The job is cancelled when `cancel_fd` becomes readable. */
void sandbox_run(struct sandbox *sandbox, int cancel_fd, struct job_result *out);
/* /out, which outlives the job. Borrowed. */
int sandbox_output_fd(const struct sandbox *sandbox);

void sandbox_closep(struct sandbox **sandbox);
void job_result_free(struct job_result *result);
