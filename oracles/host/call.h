/* The holdgate_call that a plugin is given, and the answer that its callbacks build up. */
#pragma once

#include "oracles/host/requests.h"

#include <holdgate/oracle.h>

struct call {
    holdgate_call public; /* first, so that a callback can find the rest */
    struct pool *pool;
    struct answer answer;
    size_t unlisted_findings;
    struct channel host; /* its fd is -1 in an unconfined call */
    const char *kept_folder;
};

/* The plugin's own files are given as the copies in `work_folder`. */
void call_prepare(struct call *call, struct pool *pool, const struct oracle_setting *setting,
                  const char *work_folder);
void call_set_subjects(struct call *call, const struct texts *paths);
/* Takes in what a callback returned. */
void call_conclude(struct call *call, holdgate_verdict returned);
