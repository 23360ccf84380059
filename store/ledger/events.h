/* Every change of state, in order, whichever process made it; and how far a reader has got. */
#pragma once

#include "base/data/codec.h"
#include "store/ledger/ledger.h"

struct event {
    int64_t id; /* they rise, with gaps */
    const char *run_id;
    const char *attempt_id;
    const char *project;
    const char *policy;
    const char *actor; /* who made the run */
    struct pairs labels;
    const char *state;
    const char *reason;
    const char *time;
    struct texts released; /* where the run had gone by then */
};

struct events {
    LIST_OF(struct event);
};

extern const struct codec event_codec;

/* The id of the newest, or 0. */
bool events_newest(const struct ledger *ledger, int64_t *out_id, struct error *err);
/* The next few. */
bool events_after(const struct ledger *ledger, struct pool *pool, int64_t id, struct events *out,
                  struct error *err);
/* Waits until it is worth looking again. True if it was told of a change, to the queue or a run. */
bool events_await(const struct ledger *ledger, int timeout_ms);

/* A reader that has no bookmark yet gets one at the newest event. Not in a transaction. */
bool events_open_bookmark(struct ledger *ledger, const char *reader, int64_t *out_id,
                          struct error *err);
/* It never moves back. */
bool events_move_bookmark(struct ledger *ledger, const char *reader, int64_t id, struct error *err);
