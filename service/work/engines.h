/*
 * Keeping signatures loaded: a resident loader for each folder in use, and one with no engine.
 * When a folder changes, new work waits for a new loader, and the old one exits after its last
 * worker.
 */
#pragma once

#include "service/service.h"

struct engines *engines_new(struct service *service);
/* Reads the policies, to learn which folders are in use. Only for the main thread. */
void engines_survey(struct engines *engines);
/* Starts and retires loaders. Only for threads that never end: a loader dies with its thread. */
void engines_refresh(struct engines *engines);
void engines_stop(struct engines *engines);

enum readiness {
    READINESS_READY,
    READINESS_LOADING,
    READINESS_NO_SIGNATURES,
};

/* The worst over all folders. */
struct engines_status {
    enum readiness readiness;
    int64_t built_at; /* 0 unless all of them are loaded and dated */
};

struct engines_status engines_status(struct engines *engines);
/* What each folder holds, as a digest that is the same on every node; empty where it cannot be
 * loaded. False while any is still loading. */
bool engines_identities(struct engines *engines, struct pool *pool, struct pairs *out);
