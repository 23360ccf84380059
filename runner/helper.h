/* Starting one of Holdgate's helper programs, talking to it, and learning why it stopped. */
#pragma once

#include "base/finding.h"
#include "base/os/channel.h"

#include <sys/types.h>

struct helper {
    pid_t pid; /* 0 when it is not running */
    struct channel channel;
    int stderr_fd;
};

#define AUTO_HELPER CLEANUP(helper_stop) struct helper

/* The helper gets its end of the channel, and `environment` (which may be NULL), and no more. */
bool helper_start(struct helper *out, const char *program, char *const *environment,
                  struct error *err);
void helper_stop(struct helper *helper);

struct helper_failure {
    enum rule_id rule; /* check.timeout, check.crashed or check.bad_reply */
    const char *message;
};

/* After `cause` on the channel: stops the helper and says what became of it. */
struct helper_failure helper_diagnose(struct helper *helper, struct pool *pool, const char *role,
                                      const struct error *cause);

/* The same for a process that somebody else has reaped. `status` counts only after a hang-up. */
struct helper_failure helper_explain(struct pool *pool, const char *role, const struct error *cause,
                                     int status, int stderr_fd);

/* What a helper that does one thing says when it is done. */
struct helper_report {
    const char *problem; /* NULL if all went well */
};

extern const struct codec helper_report_codec;

/* Sends one request and waits for the report. `role` names the helper in errors. */
bool helper_ask(struct helper *helper, const char *role, const struct codec *codec,
                const void *request, const struct attached_fds *fds, struct error *err);
/* For the helper: reports `err` unless `ok`. */
void helper_report(const struct channel *channel, bool ok, const struct error *err);

/* For a helper's own main: its end of the channel. It will die with the process that started it. */
struct channel helper_attach(void);

/* "SIGSEGV" */
const char *signal_name(struct pool *pool, int signal_number);
/* "exited with status 3", "was killed by SIGSEGV" */
const char *wait_status_describe(struct pool *pool, int status);
