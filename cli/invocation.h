/* One call of the program: what it was given, and how it is to end. */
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

struct invocation;
struct command;
/* Opens the store or the way to the service, and runs the command. */
typedef bool executor(struct invocation *call, const struct command *command, struct error *err);

struct invocation {
    struct pool *pool;
    char **argv;
    executor *execute;
    struct arguments arguments;
    const struct operations *operations;
    struct gate gate;          /* under --server it has no store */
    struct remote *remote;     /* only under --server */
    struct run shown;          /* the run that the command has shown, if any, for --report */
    bool keeps_files;          /* the operands go into quarantine */
    bool has_report_on_output; /* which then takes the place of the text */
    enum exit_code exit_code;  /* after a failure, left zero for the error's own */
};

/* Whether the report for people is to be printed. */
bool wants_text(const struct invocation *call);

enum exit_code exit_code_for_state(enum state state);
/* For a failure: what a run's state does not allow exits by that state, though never with 0. */
bool fail_by_state(struct invocation *call, const char *name, const struct error *err);
/* `usual`, unless an automatic destination was not reached. The run's warnings say which. */
enum exit_code exit_code_after_publishing(const struct run *run, enum exit_code usual);
/* Replaces this process. */
bool become_helper(struct pool *pool, const char *program, char **argv, struct error *err);
/* The store that the options, the environment or the default name. */
bool store_address_for(const struct invocation *call, struct store_address *out, struct error *err);
