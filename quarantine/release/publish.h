/*
 * Releasing through a destination's commands. A remote system and the ledger cannot change in one
 * step, so the intent is recorded before the command runs, and its result after. An intent without
 * a result stays unknown until the destination's `check`, or a person, has settled it.
 */
#pragma once

#include "quarantine/lifecycle/attempt.h"
#include "quarantine/release/rollback.h"

/* `target` is the name of one of the policy's destinations, or an s3:// address. Safe to repeat. */
bool gate_publish(const struct gate *gate, const char *name, const char *target, bool may_replace,
                  struct run *out, struct error *err);

/* Whether the run may be released, and has an automatic destination that was never tried. */
bool publish_is_due(const struct policy *policy, const struct run *run);
/* Tries each of those. One that fails is on record, and is no error. */
bool publish_automatically(struct attempt *attempt, struct error *err);
/* Whether that is left to the service, through its queue. */
bool publish_is_for_service(const struct gate *gate, const struct run *run);
/* Fails if the run stands, and one that was tried has not been reached. */
bool publish_check_automatic(const struct run *run, struct error *err);
/* As publish_automatically, for a run that no service looks after. `run` is updated. */
bool gate_publish_automatically(const struct gate *gate, struct run *run, struct error *err);

/* A person's word on a publication whose end is unknown: "published" or "absent". The second also
 * ends the recall of one that was removed by hand. */
bool gate_settle(const struct gate *gate, const char *name, const char *target, const char *word,
                 const char *reason, struct run *out, struct error *err);

/* For a run that is rolled back: runs each destination's `withdraw`, and records each result. */
bool gate_recall_publications(const struct gate *gate, const char *name, struct run *out,
                              struct error *err);
/* Adds each publication, as removed or kept. */
void recall_add_publications(struct pool *pool, const struct run *run, struct recall *recall);
