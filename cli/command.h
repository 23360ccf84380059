/* The commands. One table drives dispatch and help. */
#pragma once

#include "cli/options.h"

enum exit_code {
    EXIT_DONE = 0,
    EXIT_REJECTED = 1,
    EXIT_UNVERIFIED = 2,
    EXIT_JOB_FAILED = 3,
    EXIT_UNFINISHED = 4,
    EXIT_WRONG_CALL = 64,
    EXIT_BROKEN = 70,
};

struct invocation {
    struct pool *pool;
    char **argv;
    struct arguments arguments;
    struct gate gate;
    struct run shown;         /* the run that the command has shown, if any, for --report */
    enum exit_code exit_code; /* after a failure, left zero for the error's own */
};

typedef bool command_fn(struct invocation *call, struct error *err);

struct command {
    const char *name;
    const char *operands; /* as help shows them */
    const char *summary;
    command_fn *run;
    size_t min_operands;
    size_t max_operands;
    enum option_id options[24]; /* besides those that every command takes */
    bool needs_store;
    const char *details;
    const char *examples;
};

/* Ends with a NULL name. */
extern const struct command commands[];

struct option_set command_options(const struct command *command);

command_fn command_run, command_submit, command_scan, command_retry, command_release;
command_fn command_list, command_show, command_logs, command_wait, command_cancel;
command_fn command_reverify, command_rollback;
command_fn command_cat, command_diff;
command_fn command_review, command_approve, command_start;
command_fn command_keygen, command_attest, command_verify;
command_fn command_init, command_oracle_list, command_oracle_new, command_oracle_test,
    command_oracle_replay;
command_fn command_serve, command_token_create, command_token_list, command_token_revoke;
command_fn command_audit, command_gc;
command_fn command_explain, command_doctor;

void help_print_overview(void);
void help_print_command(const struct command *command);

enum exit_code exit_code_for_state(enum state state);
/* For a failure: what a run's state does not allow exits by that state, though never with 0. */
bool fail_by_state(struct invocation *call, const struct run *run, const struct error *err);
/* For a run that a command has waited for. */
enum exit_code exit_code_after_wait(const struct invocation *call, const struct run *run);
/* Fails for a run that was to be released, and was not. */
bool fail_to_release(struct invocation *call, const struct run *run, struct error *err);
/* Replaces this process. */
bool become_helper(struct pool *pool, const char *program, char **argv, struct error *err);
/* The store that --store, the environment or the default names. */
bool store_path_for(const struct invocation *call, const char **out, struct error *err);
