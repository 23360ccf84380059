/* What people decide: approving a job before it runs, and reviewing what the checks left open. */
#pragma once

#include "quarantine/gate.h"
#include "quarantine/policy/policy.h"

enum review_choice {
    REVIEW_ACCEPT,
    REVIEW_REJECT,
    REVIEW_DEFER,
};

struct review {
    enum review_choice choice;
    bool is_pilot; /* accepted for limited use */
    const char *reason;
    int64_t round; /* the newest that the reviewer saw, or 0 for whichever is newest */
};

/* From the word accept, reject or defer. Fails if the rest of `review` does not go with it. */
bool review_choose(struct review *review, const char *word, struct error *err);

/* Fails if this actor made the run, under the service or a policy with `reviewer: other`. */
bool review_check_actor(const struct gate *gate, const struct run *run, struct error *err);

/* ERROR_CONFLICT, with what has changed, unless the caller and the run are as they were shown. */
bool review_check_shown(const struct gate *gate, const struct run *run, struct error *err);

/* Of two reviews at once, the second finds the state changed and fails. */
bool gate_review(const struct gate *gate, const char *name, const struct review *review,
                 struct run *out, struct error *err);

/* Loads a run that this actor may approve, with the policy that says what its job may do. */
bool gate_load_for_approval(const struct gate *gate, const char *name, struct run *out,
                            struct policy *out_policy, struct error *err);

enum approval_choice {
    APPROVE,
    REFUSE,
    SEND_BACK, /* a refusal that asks for an edited job */
    DEFER,     /* it goes on waiting */
};

extern const char *const approval_choice_names[];

/*
 * Binds the decision to the request that `run` holds, and updates it. Only APPROVE needs no reason.
 */
bool gate_approve(const struct gate *gate, struct run *run, enum approval_choice choice,
                  const char *reason, struct error *err);
