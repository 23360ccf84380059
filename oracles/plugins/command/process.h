/* Running the oracle's program, and keeping what it prints. */
#pragma once

#include <holdgate/oracle.h>
#include <stdbool.h>
#include <stddef.h>

struct output {
    char *text; /* the end of it, if it is long; never NULL after a run */
    size_t size;
    size_t limit;
    bool was_cut;
    bool dropped_a_verdict;
};

struct process {
    int wait_status;
    struct output out;
    struct output err;
    const char *folder;  /* has the files that were to be kept */
    const char *problem; /* why the sandbox did not run it, or NULL */
    bool was_sandboxed;  /* or else it ran in the oracle's own confinement */
};

/*
 * `keep` is as for run_program. Standard output is kept whole up to `least_output` bytes. Fails
 * through errno if the program could not be started.
 */
bool process_run(const holdgate_call *call, const char *const *argv, const char *const *keep,
                 size_t least_output, struct process *out);
void process_free(struct process *process);

/* Of standard error, or else of standard output. */
const char *process_last_line(struct process *process);
/* The start of a line that shows a denial by the weaker confinement, or NULL. */
const char *process_find_denial(const struct process *process, const char *also_said);
