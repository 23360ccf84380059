/* An order that reaches the service: its bytes arrive in pieces, and then it joins the queue. */
#pragma once

#include "quarantine/gate.h"

/* What a client says, besides the bytes. It has no way to name a policy's text, a skip or
 * signatures. */
struct upload_manifest {
    struct texts command;
    struct pairs parameters;
    struct pairs labels;
    const char *purpose;
    const char *model;
    struct origin origin;
    struct pairs from;
    struct pairs classifications;
    const char *stdin_name;
    struct pairs environment;
    struct pairs limits;
    int64_t start_within_ms;
    struct pairs files; /* small inputs, as text */
    struct manifest manifest;
};

extern const struct codec upload_manifest_codec;

struct delivery;

bool delivery_open(const struct gate *gate, struct delivery **out, struct error *err);
void delivery_closep(struct delivery **delivery);

/* One file's bytes at a time. */
bool delivery_begin_file(struct delivery *delivery, struct error *err);
bool delivery_add(struct delivery *delivery, const void *bytes, size_t size, struct error *err);
bool delivery_finish_file(struct delivery *delivery, struct digest *out, struct error *err);

struct acceptance {
    const char *policy_path;
    const char *idempotency_key;
    bool is_job;

    struct run run;
    bool is_repeat;
};

/* When this returns, the run is on record and will be seen through, whatever becomes of us. */
bool delivery_accept(struct delivery *delivery, struct upload_manifest *upload_manifest,
                     struct acceptance *acceptance, struct error *err);

/* As gate_run and gate_submit, by the rules for a client's order. */
bool delivery_see_through(const struct gate *gate, const struct order *order, bool is_job,
                          struct run *out, struct error *err);
