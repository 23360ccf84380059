/* The commands. One table drives dispatch and help. */
#pragma once

#include "cli/invocation.h"

typedef bool command_fn(struct invocation *call, struct error *err);

struct command {
    const char *name;
    const char *operands; /* as help shows them */
    const char *summary;
    command_fn *run;
    size_t min_operands;
    size_t max_operands;
    enum option_id options[40]; /* besides those that every command takes */
    bool needs_store;
    const char *details;
    const char *examples;
};

/* Ends with a NULL name. */
extern const struct command commands[];

struct option_set command_options(const struct command *command);

command_fn command_run, command_submit, command_scan, command_retry, command_release,
    command_settle;
command_fn command_list, command_show, command_logs, command_wait, command_cancel;
command_fn command_reverify, command_rollback, command_waivers;
command_fn command_cat, command_diff;
command_fn command_review, command_approve, command_start;
command_fn command_keygen, command_attest, command_verify;
command_fn command_init, command_oracle_list, command_oracle_new, command_oracle_test,
    command_oracle_replay;
command_fn command_serve, command_token_create, command_token_list, command_token_revoke;
command_fn command_mcp, command_worker, command_project_list, command_project_set;
command_fn command_audit, command_gc, command_expire, command_migrate;
command_fn command_explain, command_doctor;

void help_print_overview(void);
void help_print_command(const struct command *command);
