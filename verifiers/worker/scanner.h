/* A queue of pieces, and the threads that put them through the content checks. */
#pragma once

#include "base/text/redactor.h"
#include "verifiers/malware/engine.h"
#include "verifiers/worker/piece.h"
#include "verifiers/yara/ruleset.h"

struct scanner {
    const struct engine *engine;             /* NULL: no malware scan */
    const struct redactor *declared_secrets; /* if set, nothing else is looked for */
    struct ruleset yara;
    bool lists_members;
    bool is_scouting;
    bool is_off[VERIFIER_COUNT];
    /* Optional: called as each piece is begun, by the thread that flushes. */
    void (*on_progress)(void *context, const struct piece *piece, int64_t bytes_begun);
    /* Optional: a '1' or '0' for whether each scan was clean before; and those that are now. */
    const char *(*recall)(void *context, struct pool *pool, const struct texts *keys);
    void (*remember)(void *context, const struct texts *keys);
    void *context;
    _Atomic int64_t bytes_begun;

    struct thread *threads;
    size_t thread_count;
    struct pool queue_pool;
    struct {
        LIST_OF(struct piece);
    } queue;
};

/* Opens libmagic for each thread, so it comes before confinement. */
bool scanner_open(struct scanner *scanner, struct error *err);

/* The piece's texts are copied; its bytes must stay where they are until the next flush. */
void scanner_add(struct scanner *scanner, const struct piece *piece);
/* Drops an artifact's pieces that are still waiting. */
void scanner_cancel(struct scanner *scanner, const struct pending_result *file);
/* Scans all that wait. Findings reach their results in queue order, however many threads run. */
void scanner_flush(struct scanner *scanner);
