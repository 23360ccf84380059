/* One attempt of a run: all of its records, and the states that it went through. */
#pragma once

#include "store/records/outcome.h"
#include "store/records/receipt.h"
#include "store/records/request.h"
#include "store/records/verification.h"

enum state {
    STATE_UNKNOWN,
    STATE_DRAFT,
    STATE_AWAITING_APPROVAL,
    STATE_APPROVED,
    STATE_BLOCKED,
    STATE_RUNNING,
    STATE_CANCEL_REQUESTED,
    STATE_CANCELLED,
    STATE_TIMED_OUT,
    STATE_KILLED,
    STATE_FAILED,
    STATE_PARTIAL,
    STATE_ARTIFACT_PENDING,
    STATE_ARTIFACT_REJECTED,
    STATE_SUCCEEDED_UNVERIFIED,
    STATE_VERIFIED,
    STATE_MANUAL,
    STATE_ROLLED_BACK,
    STATE_COUNT,
};

extern const char *const state_names[];

/* One of the things that hold or reject a run. */
struct cause {
    const char *rule;  /* NULL for artifacts that no oracle checks */
    const char *place; /* the first of `count` */
    int64_t count;
};

struct causes {
    LIST_OF(struct cause);
};

struct transition {
    enum state state;
    const char *reason;
    int64_t time;
    struct causes causes; /* kept, so that a list of runs need not load them */
};

/* The attempt's bytes were given up. */
struct expiry {
    int64_t time; /* 0 while they are kept */
    const char *actor;
    const char *reason; /* if somebody gave them up early */
};

/* In the order in which one step's records are appended. */
enum record_kind {
    RECORD_REQUEST,
    RECORD_APPROVAL,
    RECORD_CREDENTIAL,
    RECORD_RECEIPT,
    RECORD_INTAKE,
    RECORD_ARTIFACT,
    RECORD_ROUND,
    RECORD_VERIFICATION,
    RECORD_OUTCOME,
    RECORD_EXPIRY,
    RECORD_TRANSITION,
    RECORD_KIND_COUNT,
};

/* How many records of each kind the ledger had when the run was last loaded or saved. */
struct run_version {
    size_t count[RECORD_KIND_COUNT];
};

struct run {
    struct request request;
    struct {
        LIST_OF(struct transition);
    } history;
    struct approval approval;
    bool has_receipt;
    struct receipt receipt;
    struct credential_events credentials;
    struct intake_notes intake;
    struct artifacts artifacts;
    struct {
        LIST_OF(struct round);
    } rounds;
    struct verifications verifications;
    struct outcomes outcomes;
    struct expiry expiry;
    struct run_version stored;
};

extern const struct codec cause_codec;
extern const struct codec transition_codec;
extern const struct codec expiry_codec;
extern const struct codec run_codec;

enum state run_state(const struct run *run);
/* As reports give it. */
enum route run_route(const struct run *run);
/* Adds a state, as of now, in memory. */
void run_add_transition(struct pool *pool, struct run *run, enum state state, const char *reason);
/* The number of the newest round of verification, or 0. */
int64_t run_round(const struct run *run);
/* The policy of the newest round, or else the request's. */
const struct stored_policy *run_policy(const struct run *run);
/* When it was last checked, whatever the verdict; or else when it was made. */
int64_t run_last_checked_at(const struct run *run);
/* Whether that is too long ago for a release. */
bool run_is_stale(const struct run *run);
bool checks_are_stale(int64_t checked_at, int64_t release_within_ms);
/* How many records it has. Whatever happens to it adds one. */
int64_t run_version_number(const struct run *run);
/* The size of its inputs, logs, artifacts and attachments, until they expire. Equal files each
 * count. */
int64_t run_kept_bytes(const struct run *run);
/* Whether an approver refused its job. */
bool run_was_refused(const struct run *run);
/* What a release of it amounts to: DECISION_PILOT after such an acceptance, or DECISION_SHIP. */
enum decision run_release_decision(const struct run *run);
/* The attachments of a round, or with 0 of all, each as FOLDER/VERIFICATION_ID/NAME. */
struct artifacts run_attachments(struct pool *pool, const struct run *run, int64_t round,
                                 const char *folder);
/* What a release consists of: the artifacts, and the attachments if the policy says so. Sorted. */
struct artifacts run_released_files(struct pool *pool, const struct run *run);
#define PERHAPS " (perhaps)"
/* Where it has been released to, each place once; with PERHAPS, a publication of unknown end. */
struct texts run_destinations(struct pool *pool, const struct run *run);
bool run_may_be_out(const struct run *run);
/* The newest outcome of that kind, or NULL. */
const struct outcome *run_outcome(const struct run *run, enum action action);
/* A verifier's record in the newest round, or NULL. */
const struct verification *run_verifier(const struct run *run, enum family family);
/* Whether the newest round's verifiers have answered. Their records are saved together. */
bool run_was_inspected(const struct run *run);
/* What the newest round identified an artifact as, or NULL. */
const char *run_media_type(const struct run *run, const struct artifact *artifact);
/* Fails with ERROR_REFUSED if its bytes have expired. gate_load_pinned keeps them from it. */
bool run_check_bytes_kept(const struct run *run, struct error *err);

/* Whether the service has yet to start a job that it has accepted. */
bool run_awaits_service(const struct run *run);

/* Fails if a state that has yet to be stored may not follow the one before it. */
bool run_check_transitions(const struct run *run, struct error *err);

/* Whether a process is supposed to be working on a run in this state. */
bool state_is_active(enum state state);
/* Whether it is frozen, and has not been started. */
bool state_is_waiting(enum state state);
/* Neither of those. A review, a new round or a rollback can still move it. */
bool state_has_ended(enum state state);
bool state_is_releasable(enum state state);
