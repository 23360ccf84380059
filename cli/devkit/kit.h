/* Tools for people who write oracles and policies. None of them records anything. */
#pragma once

#include "cli/devkit/waivers.h"
#include "oracles/protocol.h"
#include "quarantine/gate.h"

struct description {
    const char *use;
    struct answer answer;
};

struct descriptions {
    LIST_OF(struct description);
};

/* The plugins at these paths or of these names; with none, every shipped oracle. */
bool kit_describe(const struct gate *gate, const struct texts *plugins, struct descriptions *out,
                  struct error *err);

/* Makes the folder `path`, and names the oracle after it. */
bool kit_new_oracle(struct pool *pool, const char *path, const char *language, struct error *err);

struct case_result {
    const char *name;
    enum verdict expected;
    enum verdict verdict;
    bool is_right; /* a crash is not the UNKNOWN that a case expects */
    struct findings findings;
    struct texts logs;
};

struct case_results {
    LIST_OF(struct case_result);
};

/* Puts each of FOLDER/cases/ to the oracles of the order's policy, or else FOLDER/policy.yaml. */
bool kit_test(const struct gate *gate, const struct order *order, const char *folder,
              const struct texts *debug_wrapper, struct case_results *out, struct error *err);

struct verdict_change {
    const char *path;
    const char *before; /* a verdict's name, or NULL if no oracle was asked */
    const char *after;
    const char *message;
};

struct replayed {
    const char *attempt_id;
    enum state state;
    enum state would_be;
    struct {
        LIST_OF(struct verdict_change);
    } changes;
};

struct replay {
    const char *plugin_path; /* one of these two */
    const char *policy_path;
    struct texts runs; /* if empty, those among the newest `limit` that it applies to */
    int64_t limit;

    LIST_OF(struct replayed);
};

bool kit_replay(const struct gate *gate, struct replay *replay, struct error *err);

/*
 * A policy that fits the sample at `paths`. It ends with `waivers`, for what would hold even that.
 */
bool kit_infer_policy(const struct gate *gate, const struct texts *paths,
                      struct waiver_draft *waivers, struct buffer *out, struct error *err);

extern const struct codec case_result_codec;
extern const struct codec replayed_codec;
