/* Running the oracle's program, and keeping what it prints. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct output {
    char *text; /* the end of it, if it is long; never NULL after a run */
    size_t size;
    bool dropped_a_verdict;
};

struct process {
    int wait_status;
    struct output out;
    struct output err;
};

/* Fails through errno if the program could not be started. */
bool process_run(char *const *argv, struct process *out);
void process_free(struct process *process);
